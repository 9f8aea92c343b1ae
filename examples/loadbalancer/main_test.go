package main

import "testing"

// A busy machine adds to every latency, so this looks at where requests go.
func TestAgentLearnsAndAdapts(t *testing.T) {
	agent, err := newAgent(len(milliseconds))
	if err != nil {
		t.Fatal(err)
	}
	defer agent.Close()
	rows, err := trial(t.Context(), learned(agent))
	if err != nil {
		t.Fatal(err)
	}
	before, after := rows[windows-1], rows[2*windows-1]
	if t.Logf("%+v, then %+v", before, after); before.toFirst < 0.35 || after.toFirst > 0.1 {
		t.Error("the first backend is not favoured while it is fast, and shunned once it is slow")
	}
}
