# The tests' samples for the x86 machine. Clang builds the ELFs, and MinGW's GCC and Clang the files for Windows.
X86_SAMPLES = ../tests/samples
# Clang lacks `noipa`. A weak function may be replaced at link time, so nothing is assumed of it either.
X86_FLAGS = -std=c11 -O2 -ffreestanding -fno-ident -ffunction-sections -fdata-sections -fno-strict-aliasing \
    -fno-stack-protector -fno-asynchronous-unwind-tables -fno-unroll-loops -fno-vectorize -fno-slp-vectorize -w
X86_CC = clang --target=i686-linux-gnu $(X86_FLAGS) '-Dnoipa=noinline,weak'
X86_MINGW = i686-w64-mingw32-gcc $(filter-out %vectorize,$(X86_FLAGS))
X86_LINK = -nostdlib -fuse-ld=lld -Wl,--build-id=none,-z,norelro,--hash-style=gnu
X86_STATIC = -fno-pie -static $(X86_LINK) -Wl,-n
X86_SHARED = -fPIC -shared $(X86_LINK)
X86_DEBUG = -g -fdebug-prefix-map=$(CURDIR)=. -fdebug-prefix-map=../tests=tests
X86_ELFS = $(addprefix $(X86_SAMPLES)/,x86.elf x86-exe.elf x86-O0.elf aggregates-x86.elf callees-x86.elf \
    callees-x86-wrong.elf drafts-x86.elf rare-x86.elf unseen-x86.elf signatures-x86.elf)

x86: $(X86_ELFS) ../tests/held_out/x86.elf

all: x86

$(X86_SAMPLES)/x86.elf: $(X86_SAMPLES)/samples.c $(X86_SAMPLES)/process.c
	$(X86_CC) $(X86_SHARED) -o $@ $^

$(X86_SAMPLES)/x86-exe.elf: $(X86_SAMPLES)/samples.c $(X86_SAMPLES)/process.c
	$(X86_CC) $(X86_STATIC) -msse2 -mfpmath=sse -Wl,-e,count -o $@ $^

$(X86_SAMPLES)/x86-O0.elf: $(X86_SAMPLES)/samples.c $(X86_SAMPLES)/process.c
	$(X86_CC) $(X86_STATIC) -O0 -Wl,-e,count -o $@ $^

$(X86_SAMPLES)/callees-x86-wrong.elf: $(X86_SAMPLES)/callees.c
	$(X86_CC) $(X86_STATIC) -DWRONG -Wl,-e,0 -o $@ $<

$(X86_SAMPLES)/signatures-x86.elf: $(X86_SAMPLES)/signatures.c
	$(X86_CC) $(X86_STATIC) $(X86_DEBUG) -Wl,-e,user -o $@ $<

# One of its functions that are kept apart is static, and so cannot be weak.
$(X86_SAMPLES)/rare-x86.elf: $(X86_SAMPLES)/rare.c
	sed 's/APART static/APART/' $< | $(X86_CC) $(X86_STATIC) -msse2 -mfpmath=sse -ffp-contract=off -Wl,-e,0 -o $@ -x c -

$(X86_SAMPLES)/%-x86.elf: $(X86_SAMPLES)/%.c
	$(X86_CC) $(X86_STATIC) -Wl,-e,0 -o $@ $<

# Its floats are those of SSE, so that the ports for IEEE singles serve it.
../tests/held_out/x86.elf: $(addprefix ../tests/held_out/,system.c battle.c field.c menus.c game.h)
	$(X86_CC) $(X86_STATIC) -msse2 -mfpmath=sse -ffp-contract=off -Wl,-S,-e,Random -o $@ $(filter %.c,$^)

# The builds of the sweep's tests. The second of each pair differs as much as it can.
X86_OBJECT_CC = $(X86_CC) -fno-function-sections -fno-data-sections -fcommon
X86_OBJECT_FLAGS-O2 = -fno-pie
X86_OBJECT_FLAGS-O0 = -O0 -fPIC
X86_OBJECT_FLAGS-changed = -fno-pie -DCHANGED
X86_OBJECT_LINK-O2 = -static -Wl,-n,-e,plain
X86_OBJECT_LINK-O0 = -shared
X86_OBJECTS = $(X86_SAMPLES)/objects
X86_UNITS = $(X86_OBJECTS)/main.c $(X86_OBJECTS)/a_unit_with_a_long_name.c

x86: $(addprefix $(X86_OBJECTS)/x86-,O2.a O0.a changed.a O2.elf O0.elf)
x86: $(X86_SAMPLES)/verdicts/x86-original.o $(X86_SAMPLES)/verdicts/x86-rebuilt.o

$(X86_OBJECTS)/x86-%.a: $(X86_UNITS)
	rm -f $@
	mkdir -p x86-$*
	for unit in $^; do $(X86_OBJECT_CC) $(X86_OBJECT_FLAGS-$*) -c $$unit -o x86-$*/$$(basename $$unit .c).o || exit; done
	ar rcSD $@ $(patsubst %.c,x86-$*/%.o,$(^F))
	rm -r x86-$*

$(X86_OBJECTS)/x86-%.elf: $(X86_UNITS) $(X86_OBJECTS)/outside.c
	$(X86_OBJECT_CC) $(X86_OBJECT_FLAGS-$*) $(X86_LINK) $(X86_OBJECT_LINK-$*) -o $@ $^

$(X86_SAMPLES)/verdicts/x86-%.o: $(X86_SAMPLES)/verdicts.c
	$(X86_MINGW) $(X86_DEBUG) -gno-record-gcc-switches -fno-ipa-icf $(if $(findstring rebuilt,$*),-DREBUILT -O1) -c -o $@ $<

# The files for Windows. The DLL asks for an address at which the machine has no memory, so that it has to move.
X86_WINDOWS = $(X86_SAMPLES)/windows
X86_MSVC = clang --target=i686-pc-windows-msvc -mno-sse -fno-ident -fno-stack-protector -fno-rtti -fcxx-exceptions \
    -mno-incremental-linker-compatible -ffunction-sections -fno-addrsig -w
X86_LINK_PE = lld-link /nodefaultlib /safeseh:no /timestamp:0 /implib:x86-exports.lib

x86: $(addprefix $(X86_WINDOWS)/,game.obj game.lib game.exe game.dll statics-clang.obj statics-gcc.o statics-stripped.o)

$(X86_WINDOWS)/game.obj: $(X86_WINDOWS)/game.cpp
	$(X86_MSVC) -O2 -c -o $@ $<

x86-system.lib: $(X86_WINDOWS)/system.def
	llvm-dlltool -m i386 -k -d $< -l $@

.INTERMEDIATE: x86-system.lib

$(X86_WINDOWS)/game.lib: $(X86_WINDOWS)/game.cpp x86-system.lib
	$(X86_MSVC) -O0 -c -o game.obj $<
	llvm-lib /out:$@ game.obj x86-system.lib
	rm game.obj

$(X86_WINDOWS)/game.exe: $(X86_WINDOWS)/game.obj x86-system.lib
	$(X86_LINK_PE) /entry:price /subsystem:console /fixed /map:$(@:.exe=.map) /out:$@ $^
	rm x86-exports.lib

$(X86_WINDOWS)/game.dll: $(X86_WINDOWS)/game.obj x86-system.lib
	$(X86_LINK_PE) /dll /noentry /base:0x78000000 /export:prices,@40,NONAME,DATA /out:$@ $^
	rm x86-exports.lib

$(X86_WINDOWS)/statics-clang.obj: $(X86_WINDOWS)/statics.c
	$(X86_MSVC) -O0 -c -o $@ $<

$(X86_WINDOWS)/statics-gcc.o $(X86_WINDOWS)/statics-stripped.o: $(X86_WINDOWS)/statics.c
	$(filter-out -f%-sections,$(X86_MINGW)) -O1 -DWRONG \
	    $(if $(findstring gcc,$@),$(X86_DEBUG) -gno-record-gcc-switches) -c -o $@ $<
