# Pairs for the sweep that need only one machine. The flags are those of verdicts.mk, and -Os gives tables of bytes.
DEPTH_BUILDS = $(foreach build,gba-depth gba-depth-stripped,../tests/samples/verdicts/$(build)-original.o ../tests/samples/verdicts/$(build)-rebuilt.o)

all: $(DEPTH_BUILDS)

$(DEPTH_BUILDS): ../tests/samples/verdicts_depth.c
	$(VERDICTS-gba) -Os $(VERDICT_FLAGS) -fno-section-anchors -fno-tree-loop-distribute-patterns -mtp=soft -c -o $@ $<
	arm-none-eabi-objcopy --redefine-sym pool=@stringBase0 $@

TAIL_BUILDS = $(addprefix ../tests/samples/verdicts/x86-tail-,original.o rebuilt.o)

all: $(TAIL_BUILDS)

$(TAIL_BUILDS): ../tests/samples/verdicts_tail.c
	i686-w64-mingw32-gcc -O2 -fno-ident -fno-asynchronous-unwind-tables $(if $(findstring rebuilt,$@),-DREBUILT) -c -o $@ $<
