# Rebuilds the stand-ins and the tests' samples byte for byte: see docs/stand-ins.md.
COMMON = -std=c11 -Wall -Wextra -Werror -O2 -ffreestanding -nostdlib -fno-ident -ffunction-sections \
         -fdata-sections -fno-strict-aliasing -fno-stack-protector -Wl,--build-id=none
# Copied loops and threaded jumps add branches that can go only one way.
PLAIN_BRANCHES = -fno-tree-ch -fno-thread-jumps -fno-tree-dominator-opts -freorder-blocks-algorithm=simple

VENV_PYTHON = ../.venv/bin/python
GBA = arm-none-eabi-gcc $(COMMON) -mcpu=arm7tdmi -mthumb -mthumb-interwork -Wl,-n,-x,--no-warn-rwx-segments
EE = mipsel-linux-gnu-gcc $(COMMON) -march=r5900 -mabi=eabi -mgp64 -mlong32 -mhard-float -msingle-float \
     -mno-abicalls -fno-pic -no-pie -G0 -fno-math-errno -mno-check-zero-division -ffp-contract=off -static -Wl,-n
# The tests' big-endian machine. It divides and has floats in hardware, because libgcc is built little-endian only.
ARMEB = arm-linux-gnueabi-gcc $(COMMON) -mbig-endian -march=armv7ve+fp -mfloat-abi=softfp -Wl,-z,max-page-size=0x1000

all:
	chmod -x $^ hack/*.PRG

include $(wildcard */rules.mk *.mk)
