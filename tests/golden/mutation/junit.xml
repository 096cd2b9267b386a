<?xml version='1.0' encoding='utf-8'?>
<testsuites><testsuite name="twinrun" tests="1" failures="0" errors="0" skipped="0"><testcase classname="the samples (gba)" name="halve [stand-in]" time="0.03" /></testsuite></testsuites>
