all: hack/stand-in.elf hack/second/stand-in.elf

HACK_SHARED = hack/entries.S hack/tables.c hack/vectors.c $(wildcard hack/*.h) hack/link.ld.in hack/split.py

# Compiles with the options $(1), and links by a script with the options $(2). Then it splits the result as the game
# is split: an overlay's bytes go to a file of their own, and its section stays, empty.
define link_hack
	mipsel-linux-gnu-cpp -P -undef $(2) hack/link.ld.in -o $@.ld
	$(EE) $(1) -T $@.ld -Wl,--no-check-sections -o $@.whole $(sort $(filter %.c %.S,$^))
	mipsel-linux-gnu-objcopy -O binary -j gcmn.prg $@.whole $(@D)/GCMN.PRG
	mipsel-linux-gnu-objcopy -O binary -j other.prg $@.whole $(@D)/OTHER.PRG
	$(VENV_PYTHON) hack/split.py $@.whole $@
	chmod -x $(@D)/*.PRG
	rm $@.ld $@.whole
endef

hack/stand-in.elf: $(wildcard hack/*.c) $(HACK_SHARED)
	$(call link_hack,$(PLAIN_BRANCHES))

# As in the retail code, small globals are reached through gp, and a switch is a jump table.
hack/second/stand-in.elf: $(wildcard hack/second/*.c) $(HACK_SHARED)
	$(call link_hack,-O1 -G4 -fno-tree-switch-conversion -fno-delete-null-pointer-checks,-DSECOND)
