# Programs for the tests that tell variables from constants. Those for the GBA are built as the tests run.
LOADING = ../tests/samples/loading

all: $(addprefix $(LOADING)/,ps2-apart.elf ps2-together.elf aarch64.so aarch64-symbolic.so)

$(LOADING)/ps2-%.elf: $(LOADING)/data.c $(LOADING)/%.ld
	$(EE) -G8 -Wl,--defsym,ORIGIN_=0x100000,-e,twice,--no-warn-rwx-segments -T $(word 2,$^) -o $@ $<

# The second binds its own symbols, so its global offset table has no named slots, and nothing says where it is.
$(LOADING)/aarch64-symbolic.so: BINDING = -Wl,-Bsymbolic,-z,norelro
$(LOADING)/aarch64.so $(LOADING)/aarch64-symbolic.so: $(LOADING)/data.c
	aarch64-linux-gnu-gcc $(COMMON) --param case-values-threshold=5 -fPIC -shared $(BINDING) \
	    -Wl,-z,max-page-size=0x1000 -o $@ $<
