# The samples of tests/test_unseen_faults.py. The rules and flags are those of samples.mk.
unseen = $(foreach build,$(1),$(SAMPLES)/unseen-$(build).elf)
UNSEEN_GBA = $(call unseen,gba gba-O0 gba-changed)
UNSEEN_PS2 = $(call unseen,ps2 ps2-changed)
unseen_flags = $(if $(findstring -O0,$@),-O0) $(if $(findstring changed,$@),-DLIMIT=101)

all: $(UNSEEN_GBA) $(UNSEEN_PS2) $(call unseen,arm armeb aarch64)

$(UNSEEN_GBA): $(SAMPLES)/unseen.c $(SAMPLES)/gba.ld
	$(GBA) $(unseen_flags) -Wl,-e,report -T $(word 2,$^) -o $@ $< -lgcc

$(UNSEEN_PS2): $(SAMPLES)/unseen.c $(SAMPLES)/ps2.ld
	$(EE) $(unseen_flags) -Wl,-e,report -T $(word 2,$^) -o $@ $<

$(call unseen,arm): $(SAMPLES)/unseen.c
	arm-linux-gnueabi-gcc $(COMMON) $(PROCESS-arm) -Wl,-z,max-page-size=0x1000 -o $@ $<

$(call unseen,aarch64): $(SAMPLES)/unseen.c
	aarch64-linux-gnu-gcc $(COMMON) $(PROCESS-aarch64) -Wl,-z,max-page-size=0x1000 -o $@ $<

$(call unseen,armeb): $(SAMPLES)/unseen.c
	$(ARMEB) $(PROCESS-arm) -Wl,-z,max-page-size=0x1000 -o $@ $<
