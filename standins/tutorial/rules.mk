all: tutorial/game.elf

tutorial/game.elf: tutorial/game.c tutorial/link.ld
	$(GBA) $(PLAIN_BRANCHES) -T tutorial/link.ld -o $@ $<
