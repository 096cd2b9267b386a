all: hack/stand-in.elf

# Split as the game is: the overlays' bytes go to files of their own, and their sections stay, empty.
hack/stand-in.elf: $(wildcard hack/*.[chS]) hack/link.ld.in
	mipsel-linux-gnu-cpp -P -undef hack/link.ld.in -o $@.ld
	$(EE) $(PLAIN_BRANCHES) -T $@.ld -Wl,--no-check-sections -o $@.whole $(sort $(filter %.c %.S,$^))
	mipsel-linux-gnu-objcopy -O binary -j gcmn.prg $@.whole hack/GCMN.PRG
	mipsel-linux-gnu-objcopy -O binary -j other.prg $@.whole hack/OTHER.PRG
	$(VENV_PYTHON) hack/split.py $@.whole $@
	rm $@.ld $@.whole
