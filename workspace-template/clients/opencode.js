// galpi setup rewrites this file. Delete this line to keep your own changes.
// It hands OpenCode's events to `galpi hook`, and the answers to the model.
import { execFile } from "node:child_process";

export const Galpi = async ({ client, directory }) => {
  const sessions = new Map();

  // Without galpi, or on any error, there is nothing to say.
  const hook = (event, id, fields) =>
    new Promise((resolve) => {
      const words = ["hook", event, "--client", "opencode"];
      const child = execFile("galpi", words, { timeout: 30000 }, (_, out) => {
        try {
          resolve(JSON.parse(out).text);
        } catch {
          resolve(undefined);
        }
      });
      const session = sessions.get(id);
      const who = session?.parent
        ? { session_id: session.parent, agent_id: id }
        : { session_id: id };
      child.stdin?.on("error", () => {});
      child.stdin?.end(JSON.stringify({ cwd: directory, ...who, ...fields }));
    });

  const stop = async (id, session) => {
    const text = await hook("stop", id, {
      stop_hook_active: session.isContinued,
      status: session.hasFailed ? "error" : "completed",
      last_assistant_message: session.lastWords,
    });
    if (!text) return;
    session.followUp = text;
    // The same agent goes on, so that one which may only plan gains no rights.
    const { agent, model } = session;
    const body = { agent, model, parts: [{ type: "text", text }] };
    await client.session.promptAsync({ path: { id }, body });
  };

  return {
    "chat.message": async ({ sessionID: id }, { message, parts }) => {
      if (!sessions.has(id)) sessions.set(id, { isResumed: true });
      const session = sessions.get(id);
      const typed = parts.filter((part) => part.text && !part.synthetic);
      const prompt = typed.map((part) => part.text).join("\n");
      const said = [];
      if (!session.agent) {
        const event = session.parent ? "subagent-start" : "session-start";
        const source = session.isResumed ? "resume" : "startup";
        said.push(await hook(event, id, { source }));
      }
      session.agent = message.agent;
      session.model = message.model;
      session.isContinued = prompt === session.followUp;
      session.hasFailed = false;
      said.push(await hook("prompt", id, { prompt }));
      const text = said.filter(Boolean).join("\n\n");
      if (!text || !parts.length) return;
      const last = parts.at(-1);
      const place = { sessionID: id, messageID: message.id, id: `${last.id}g` };
      parts.push({ ...place, type: "text", text, synthetic: true });
    },

    "tool.execute.after": async ({ tool, sessionID, args }, result) => {
      const text = await hook("after-tool", sessionID, {
        tool_name: tool,
        tool_input: args,
        tool_response: {
          output: result?.output,
          exit_code: result?.metadata?.exit,
        },
      });
      if (!text) return;
      // An MCP tool's result is still in that protocol's form.
      if (result.content) result.content.push({ type: "text", text });
      else result.output += `\n\n${text}`;
    },

    "experimental.text.complete": async ({ sessionID }, { text }) => {
      const session = sessions.get(sessionID);
      if (session) session.lastWords = text;
    },

    event: async ({ event: { type, properties } }) => {
      if (type === "session.created") {
        const { id, parentID } = properties.info;
        sessions.set(id, { parent: parentID });
      }
      const id = properties?.sessionID;
      const session = sessions.get(id);
      if (!session) return;
      if (type === "session.error") session.hasFailed = true;
      if (type === "session.compacted") await hook("compact", id);
      if (type === "session.idle" && !session.parent) await stop(id, session);
    },
  };
};
