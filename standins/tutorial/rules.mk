all: tutorial/game.elf

tutorial/game.elf: tutorial/game.c tutorial/link.ld
	$(GBA) $(PLAIN_BRANCHES) -T tutorial/link.ld -o $@ $<

# The routines on which the tests try `twinrun new`.
DRAFTS = $(foreach machine,gba ps2 arm armeb aarch64,../tests/samples/drafts-$(machine).elf)
DRAFTS_PROCESS = -fPIC -shared -Wl,-z,max-page-size=0x1000
DRAFTS-gba = $(GBA) -T ../tests/samples/gba.ld -Wl,-e,twice $< -lgcc
DRAFTS-ps2 = $(EE) -T ../tests/samples/ps2.ld -Wl,-e,twice $<
DRAFTS-arm = arm-linux-gnueabi-gcc $(COMMON) -marm $(DRAFTS_PROCESS) $< -lgcc
DRAFTS-armeb = $(ARMEB) -mthumb $(DRAFTS_PROCESS) $<
DRAFTS-aarch64 = aarch64-linux-gnu-gcc $(COMMON) $(DRAFTS_PROCESS) $<

all: $(DRAFTS) ../tests/samples/drafts-cartridge.elf

$(DRAFTS): ../tests/samples/drafts-%.elf: ../tests/samples/drafts.c
	$(DRAFTS-$*) -o $@

../tests/samples/drafts-cartridge.elf: ../tests/samples/drafts-cartridge.c ../tests/samples/drafts-cartridge.ld
	$(GBA) -T $(word 2,$^) -o $@ $<
