<?xml version='1.0' encoding='utf-8'?>
<testsuites><testsuite name="twinrun" tests="5" failures="2" errors="2" skipped="0"><testcase classname="the samples (gba)" name="halve [stand-in]" time="0.03" /><testcase classname="the samples (gba)" name="floored [stand-in]" time="0.13"><failure message="The port raises ValueError: too &lt;large&gt;, at cases/samples.py:16">MISMATCH  floored  stand-in   8 failing in 20 worlds, no branches
Against the stand-in for the samples (gba): our own C, not the game

-- 1. 6 worlds ----------------------------------------
World: shrunk from seed 0; other fields are 0
  a = 1073741825

The port raises ValueError: too &lt;large&gt;, at cases/samples.py:16
  cases/samples.py:16 in floored
      raise ValueError("too &lt;large&gt;")

Port    cases/samples.py:16  raise ValueError("too &lt;large&gt;")
Replay  twinrun show floored --world reports/worlds/floored/failure-3aae40f92c.json

-- 2. 2 worlds ----------------------------------------
World: shrunk from seed 13; other fields are 0
  a = -1

The result differs

          before  original  port
  result          0         -1

Likely  floor against truncation: Python's //, % and &gt;&gt; round down, where C's / and % go toward zero
Port    cases/samples.py:17  return w.a // 2
Replay  twinrun show floored --world reports/worlds/floored/failure-b7c322ecf1.json

The `halve` routine rounds towards zero.</failure></testcase><testcase classname="the samples (gba)" name="place [stand-in]" time="0.02"><failure message="In frame 0, position[0] differs">MISMATCH  place  stand-in   10 failing in 10 worlds, no branches
Against the stand-in for the samples (gba): our own C, not the game

-- 1. 10 worlds ----------------------------------------
World: shrunk from seed 0; other fields are 0
  ticks = 3

In frame 0, position[0] differs
       original                   port
    1  draw() = 0      place+0x2  draw() = 0      port/samples.py:7
    2  draw() = 54236  place+0xa  draw() = 54236  port/samples.py:8

               before  original        port
  position[0]  0       54236 (0xd3dc)  0               original at place+0xe
  position[1]  0       0               54236 (0xd3dc)  original at place+0x8; port at port/samples.py:8

Likely  two draws swapped: the port agrees if it uses draws 1 and 2 the other way round
Port    port/samples.py:8  position[1] = draw()
Replay  twinrun show place --world reports/worlds/place/failure-d531c0d667.json

Exempt: seed (Nothing reads it afterwards.)</failure></testcase><testcase classname="the samples (gba)" name="guard [stand-in]" time="2.11"><error message="guard32+0xa never taken  beq #0x8000052  tests thing.a">INCONCLUSIVE  guard  stand-in   6 worlds (and 32,120 searched, 4 excluded by 'kind is even'), 1 of 2 branch directions
Against the stand-in for the samples (gba): our own C, not the game

No world reached these. Widen a range, add an `aim`, or exempt each with a reason:
  guard32+0xa never taken  beq #0x8000052  tests thing.a

  Unreached("guard32+0xa", "taken", code="6e0c92c5a5a4", why=""),</error></testcase><testcase classname="the samples (gba)" name="double [stand-in]" time="0"><error message="there is no symbol twice">ERROR  double  stand-in   0 worlds, not finished
Could not be run: there is no symbol twice</error></testcase></testsuite></testsuites>
