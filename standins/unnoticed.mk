# Pairs for the sweep, as linked programs whose constants have no names, and as an object.
UNNOTICED = ../tests/samples/verdicts/unnoticed
UNNOTICED_LINKED = $(UNNOTICED)-original.elf $(UNNOTICED)-rebuilt.elf

all: $(UNNOTICED_LINKED) $(UNNOTICED)-rebuilt.o

$(UNNOTICED_LINKED): ../tests/samples/unnoticed.c
	$(N64) $(if $(findstring rebuilt,$@),-DREBUILT) -Wl,-N,-x,-Ttext=0x80001000,-e,look -o $@ $<

$(UNNOTICED)-rebuilt.o: ../tests/samples/unnoticed.c
	$(N64) -DREBUILT -c -o $@ $<

DISORDER = $(addprefix ../tests/samples/verdicts/disorder-,original.o rebuilt.o)

all: $(DISORDER)

$(DISORDER): ../tests/samples/disorder.s
	i686-w64-mingw32-as $(if $(findstring rebuilt,$@),--defsym REBUILT=1) -o $@ $<

FRAMES_CC-x86 = i686-w64-mingw32-gcc -fno-asynchronous-unwind-tables
FRAMES_CC-gamecube = clang --target=powerpc-none-eabi -mcpu=750 -fno-pic
FRAMES = $(foreach machine,x86 gamecube,$(addprefix ../tests/samples/verdicts/frames-$(machine)-,original.o rebuilt.o))

all: $(FRAMES)

$(FRAMES): ../tests/samples/verdicts/frames-%.o: ../tests/samples/frames.c
	$(FRAMES_CC-$(firstword $(subst -, ,$*))) -O2 -fno-ident $(if $(findstring rebuilt,$*),-DREBUILT) -c -o $@ $<

VARIADIC_CALLS = $(addprefix ../tests/samples/verdicts/variadic-calls-,original.o rebuilt.o)

all: $(VARIADIC_CALLS)

$(VARIADIC_CALLS): ../tests/samples/variadic_calls.c
	$(FRAMES_CC-gamecube) -O2 -fno-ident $(if $(findstring rebuilt,$@),-DREBUILT) -c -o $@ $<
