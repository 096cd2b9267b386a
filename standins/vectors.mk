# The samples of tests/test_lasting_vectors.py.
VECTORS = ../tests/samples/vectors.elf ../tests/samples/vectors-changed.elf

all: $(VECTORS)

$(VECTORS): ../tests/samples/vectors.c ../tests/samples/ps2.ld
	$(EE) $(if $(findstring changed,$@),-DCHANGED) -Wl,-e,set_rows -T $(word 2,$^) -o $@ $<
