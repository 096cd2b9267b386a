# The functions whose signatures the tests learn. Their DWARF says what the code should show.
SIGNATURES = $(foreach machine,gba ps2 arm aarch64,../tests/samples/signatures-$(machine).elf)
SIGNATURES-gba = $(GBA) -T ../tests/samples/gba.ld
SIGNATURES-ps2 = $(EE) -T ../tests/samples/ps2.ld
SIGNATURES-arm = arm-linux-gnueabi-gcc $(COMMON) -marm -static -fno-pie -no-pie -Wl,-z,max-page-size=0x1000
SIGNATURES-aarch64 = aarch64-linux-gnu-gcc $(COMMON) -static -fno-pie -no-pie -Wl,-z,max-page-size=0x1000

all: $(SIGNATURES)

$(SIGNATURES): ../tests/samples/signatures-%.elf: ../tests/samples/signatures.c
	$(SIGNATURES-$*) -Wno-unused-parameter -g -gno-record-gcc-switches -fdebug-prefix-map=$(CURDIR)=. -Wl,-e,user -o $@ $<
