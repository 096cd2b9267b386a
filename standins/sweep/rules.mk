all: sweep/original.o sweep/rebuilt.o

# As in a real project, only the rebuilt code has debug information. Its paths start at the top of the repository.
sweep/original.o: sweep/original.c sweep/player.h
	$(GBA) -c -o $@ $<

sweep/rebuilt.o: sweep/rebuilt.c sweep/player.h
	cd .. && $(GBA) -g -gno-record-gcc-switches -fdebug-prefix-map=$$PWD=. -c -o standins/$@ standins/$<
