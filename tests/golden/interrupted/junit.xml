<?xml version='1.0' encoding='utf-8'?>
<testsuites><testsuite name="twinrun" tests="2" failures="1" errors="1" skipped="0"><testcase classname="the samples (gba)" name="floored [stand-in]" time="0.44"><failure message="The port raises ValueError: too &lt;large&gt;">MISMATCH  floored  stand-in   2,261 failing in 5,302 worlds, interrupted
Against the stand-in for the samples (gba): our own C, not the game

-- 1. 875 worlds ----------------------------------------
World: seed 0
The port raises ValueError: too &lt;large&gt;
  cases/samples.py:16 in floored
      raise ValueError("too &lt;large&gt;")

Port    cases/samples.py:16
Replay  twinrun show floored --seed 0

-- 2. 1,386 worlds ----------------------------------------
World: seed 13
The sides differ, and the run ended before it could show how

Replay  twinrun show floored --seed 13

Not shown equal: the run was interrupted before this case had finished</failure></testcase><testcase classname="twinrun" name="the whole run" time="0"><error message="the run ended early" /></testcase></testsuite></testsuites>
