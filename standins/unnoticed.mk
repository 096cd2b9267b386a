# Pairs for the sweep, as linked programs whose constants have no names, and as an object.
UNNOTICED = ../tests/samples/verdicts/unnoticed
UNNOTICED_LINKED = $(UNNOTICED)-original.elf $(UNNOTICED)-rebuilt.elf

all: $(UNNOTICED_LINKED) $(UNNOTICED)-rebuilt.o

$(UNNOTICED_LINKED): ../tests/samples/unnoticed.c
	$(N64) $(if $(findstring rebuilt,$@),-DREBUILT) -Wl,-N,-x,-Ttext=0x80001000,-e,look -o $@ $<

$(UNNOTICED)-rebuilt.o: ../tests/samples/unnoticed.c
	$(N64) -DREBUILT -c -o $@ $<
