all: golden_sun/stand-in.elf

golden_sun/stand-in.elf: $(wildcard golden_sun/*.[chs]) golden_sun/link.ld
	$(GBA) $(PLAIN_BRANCHES) -fcall-used-r4 -ffixed-r9 -T golden_sun/link.ld -o $@ $(sort $(filter %.c %.s,$^))
