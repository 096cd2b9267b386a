# Pairs for the sweep that need only one machine. The flags are those of verdicts.mk, and -Os gives tables of bytes.
DEPTH_BUILDS = $(foreach build,gba-depth gba-depth-stripped,../tests/samples/verdicts/$(build)-original.o ../tests/samples/verdicts/$(build)-rebuilt.o)

all: $(DEPTH_BUILDS)

$(DEPTH_BUILDS): ../tests/samples/verdicts_depth.c
	$(VERDICTS-gba) -Os $(VERDICT_FLAGS) -fno-section-anchors -fno-tree-loop-distribute-patterns -mtp=soft -c -o $@ $<
	arm-none-eabi-objcopy --redefine-sym pool=@stringBase0 $@
