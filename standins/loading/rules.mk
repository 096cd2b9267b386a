# Programs for the tests that tell variables from constants. Those for the GBA are built as the tests run.
LOADING = ../tests/samples/loading

all: $(addprefix $(LOADING)/,ps2-apart.elf ps2-together.elf aarch64.so)

$(LOADING)/ps2-%.elf: $(LOADING)/data.c $(LOADING)/%.ld
	$(EE) -G8 -Wl,--defsym,ORIGIN_=0x100000,-e,twice,--no-warn-rwx-segments -T $(word 2,$^) -o $@ $<

$(LOADING)/aarch64.so: $(LOADING)/data.c
	aarch64-linux-gnu-gcc $(COMMON) --param case-values-threshold=5 -fPIC -shared -Wl,-z,max-page-size=0x1000 -o $@ $<
