# The tests' routines that call hooks. Each machine has a right build, and a wrong one to serve as a rebuilt port.
CALLEES = $(foreach machine,gba ps2 arm armeb aarch64,$(addprefix ../tests/samples/callees-$(machine),.elf -wrong.elf))

all: $(CALLEES)

CALLEES_STATIC = -static -fno-pie -no-pie -Wl,-z,max-page-size=0x1000
CALLEES-gba = $(GBA) -T ../tests/samples/gba.ld
CALLEES-ps2 = $(EE) -T ../tests/samples/ps2.ld
CALLEES-arm = arm-linux-gnueabi-gcc $(COMMON) $(CALLEES_STATIC)
CALLEES-armeb = $(ARMEB) $(CALLEES_STATIC)
CALLEES-aarch64 = aarch64-linux-gnu-gcc $(COMMON) $(CALLEES_STATIC)

$(CALLEES): ../tests/samples/callees-%.elf: ../tests/samples/callees.c
	$(CALLEES-$(*:-wrong=)) $(if $(findstring wrong,$*),-DWRONG) -fno-asynchronous-unwind-tables -Wl,-e,enter -o $@ $<
