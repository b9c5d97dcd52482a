// One thread in AG-UI's own client, which verifies every event. Each line of stdin is a run.
const { HttpAgent } = require("@ag-ui/client");

const print = (line) => process.stdout.write(JSON.stringify(line) + "\n");

(async () => {
  const agent = new HttpAgent({ url: "", threadId: process.argv[2] });
  let warnings;
  console.warn = (...words) => warnings.push(words.join(" "));
  for await (const line of require("readline").createInterface({ input: process.stdin })) {
    const { url, key, add, state, leaveAt, ...parameters } = JSON.parse(line);
    Object.assign(agent, { url, headers: { Authorization: `Bearer ${key}` } });
    agent.addMessages(add);
    if (state) agent.setState(state);
    warnings = [];
    const subscriber = {
      onEvent: ({ event }) => print({ event }),
      onMessagesChanged: ({ messages }) => {
        if (leaveAt && messages.some((each) => each.content?.includes?.(leaveAt))) agent.abortRun();
      },
    };
    const error = await agent.runAgent(parameters, subscriber).then(() => null, String);
    print({ error, warnings, messages: agent.messages, state: agent.state, interrupts: agent.pendingInterrupts });
  }
})();
