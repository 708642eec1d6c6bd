//! The language server, as an editor speaks to it. tests/outside/neovim.lua uses a real one.

use std::io::{BufReader, Write};
use std::process::{Child, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;

use lsp_server::{Message, Notification, Request, ResponseError};
use serde_json::{Value, json};

use crate::support::{Sandbox, each};

pub struct Editor<'a> {
    sandbox: &'a Sandbox,
    process: Child,
    /// `None` for one that the library can't read: an error without an id.
    incoming: Receiver<Option<Message>>,
    heard: Vec<(String, Value)>,
    counts_bytes: bool,
    version: i32,
}

impl<'a> Editor<'a> {
    pub fn start(sandbox: &'a Sandbox) -> Self {
        Self::with(sandbox, "lsp", false)
    }

    fn with(sandbox: &'a Sandbox, line: &str, counts_bytes: bool) -> Self {
        let mut process = sandbox.command(line).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let (mut output, (sender, incoming)) =
            (BufReader::new(process.stdout.take().unwrap()), mpsc::channel());
        std::thread::spawn(move || {
            while let Some(message) = Message::read(&mut output).transpose() {
                let _ = sender.send(message.ok());
            }
        });
        let mut editor = Self { sandbox, process, incoming, heard: Vec::new(), counts_bytes, version: 0 };
        let capabilities = json!({
            "general": {"positionEncodings": if counts_bytes { ["utf-8"] } else { ["utf-16"] }},
            "workspace": {"workspaceEdit": {"resourceOperations": ["rename"]}},
            "window": {"showDocument": {"support": true}},
        });
        editor
            .request("initialize", json!({"rootUri": editor.uri(""), "capabilities": capabilities}))
            .unwrap();
        editor
    }

    pub fn uri(&self, path: &str) -> String {
        url::Url::from_file_path(self.sandbox.path(path)).unwrap().into()
    }

    fn send(&mut self, message: impl Into<Message>) {
        message.into().write(self.process.stdin.as_mut().unwrap()).unwrap();
    }

    pub fn notify(&mut self, method: &str, params: Value) {
        self.send(Notification::new(method.to_owned(), params));
    }

    /// A response, or else something to note.
    fn receive(&mut self) -> Option<Result<Value, ResponseError>> {
        let (method, params) = match self.incoming.recv_timeout(Duration::from_secs(60)).unwrap() {
            Some(Message::Response(response)) => return Some(response.response_result),
            Some(Message::Notification(one)) => (one.method, one.params),
            Some(Message::Request(one)) => (one.method, one.params),
            None => ("unreadable".to_owned(), Value::Null),
        };
        self.heard.push((method, params));
        None
    }

    pub fn request(&mut self, method: &str, params: Value) -> Result<Value, ResponseError> {
        self.send(Request::new(1.into(), method.to_owned(), params));
        std::iter::repeat_with(|| self.receive()).flatten().next().unwrap()
    }

    fn wait_for(&mut self, method: &str, is_it: impl Fn(&Value) -> bool) -> Value {
        loop {
            if let Some(at) = self.heard.iter().position(|(other, params)| other == method && is_it(params)) {
                return self.heard.remove(at).1;
            }
            self.receive();
        }
    }

    /// Opens `path` with `marked` as its text, and gives the parameters for the place of its `‸`.
    pub fn at(&mut self, path: &str, marked: &str) -> Value {
        self.version += 1;
        let item = json!({"uri": self.uri(path), "version": self.version, "text": marked.replace('‸', "")});
        self.notify("textDocument/didOpen", json!({"textDocument": item}));
        let before = marked.split('‸').next().filter(|_| marked.contains('‸')).unwrap_or_default();
        let line = before.rsplit('\n').next().unwrap();
        let character = if self.counts_bytes { line.len() } else { line.encode_utf16().count() };
        let position = json!({"line": before.matches('\n').count(), "character": character});
        json!({"textDocument": {"uri": self.uri(path)}, "position": position, "range": {"start": position, "end": position}})
    }

    fn ask(&mut self, method: &str, path: &str, marked: &str) -> Value {
        let params = self.at(path, marked);
        self.request(&format!("textDocument/{method}"), params).unwrap()
    }

    fn diagnostics(&mut self, is_it: impl Fn(&Value) -> bool) -> Value {
        let version = self.version;
        self.wait_for("textDocument/publishDiagnostics", |params| {
            params["version"] == version && is_it(&params["diagnostics"])
        })["diagnostics"]
            .take()
    }

    fn offset(&self, text: &str, position: &Value) -> usize {
        let start: usize =
            text.split_inclusive('\n').take(position["line"].as_u64().unwrap() as usize).map(str::len).sum();
        let units = position["character"].as_u64().unwrap() as usize;
        start
            + if self.counts_bytes {
                units
            } else {
                String::from_utf16(&Vec::from_iter(text[start..].encode_utf16().take(units))).unwrap().len()
            }
    }

    fn spanned<'t>(&self, text: &'t str, range: &Value) -> &'t str {
        &text[self.offset(text, &range["start"])..self.offset(text, &range["end"])]
    }

    fn edited(&self, text: &str, edits: &[Value]) -> String {
        let mut result = text.to_owned();
        for edit in edits.iter().rev() {
            result.replace_range(
                self.offset(text, &edit["range"]["start"])..self.offset(text, &edit["range"]["end"]),
                edit["newText"].as_str().unwrap(),
            );
        }
        result
    }

    /// Runs the code action at `‸` in the saved file whose title starts so.
    fn run(&mut self, path: &str, before: &str, title: &str) -> Result<Value, ResponseError> {
        let actions =
            self.ask("codeAction", path, &self.sandbox.read(path).replacen(before, &format!("‸{before}"), 1));
        let action = actions
            .as_array()
            .unwrap()
            .iter()
            .find(|action| action["title"].as_str().unwrap().starts_with(title));
        self.request(
            "workspace/executeCommand",
            action.unwrap_or_else(|| panic!("no {title} in {actions}"))["command"].clone(),
        )
    }
}

impl Drop for Editor<'_> {
    fn drop(&mut self) {
        let _ = (self.process.kill(), self.process.wait());
    }
}

fn shop() -> Sandbox {
    let sandbox = Sandbox::with_settings("[checks]\ntest = \"echo not yet; test -e ok\"\n");
    sandbox.write(
        "tasks/fee.md",
        "---\nid: T-fee1\ndepends_on: [T-cart]\nfiles: [src/fee.rs]\n---\n# 배송비 계산\n\nAdd *the* fee.\n",
    );
    sandbox.write("tasks/cart.md", "---\nid: T-cart\nstatus: todo\nchecks: [test]\n---\n# Cart\n");
    sandbox.write("notes/배송 정책.md", "---\ntags: [결제/카드]\n---\nFree from 30,000.\n\n## 예외 😀\n\n### Islands\n\nJeju costs more. ^jeju\n");
    sandbox.write("notes/a/index.md", "# Abort signal\n");
    sandbox.write("notes/b/index.md", "# Other\n");
    sandbox.write("src/fee.rs", "// See T-fee1.\n");
    sandbox
}

#[test]
fn each_kind_of_name_is_completed_in_both_encodings() {
    let mut sandbox = shop();
    sandbox.set_variable("GALPI_NOW", "2027-03-01T09:00:00+09:00");
    for counts_bytes in [false, true] {
        let mut editor = Editor::with(&sandbox, "lsp", counts_bytes);
        for (marked, completed) in [
            ("😀 한 [[정책‸ x", "😀 한 [[배송 정책]] x"),
            ("[[signal ab‸]]", "[[notes/a/index|Abort signal]]"),
            ("[[배송비‸]]", "[[T-fee1]]"),
            ("[[배송 정책#예‸]]", "[[배송 정책#예외 😀]]"),
            ("[[배송 정책#^‸]]", "[[배송 정책#^jeju]]"),
            ("## Unsaved one\r\n[x](#uns‸)", "## Unsaved one\r\n[x](#unsaved-one)"),
            ("[x](정책‸)", "[x](../notes/배송%20정책.md)"),
            ("Tagged #카‸", "Tagged #결제/카드"),
            ("After T-배송‸", "After T-fee1"),
            ("---\ndep‸\n---\n", "---\ndepends_on: \n---\n"),
            ("---\nstatus: act‸\n---\n", "---\nstatus: active\n---\n"),
            ("---\nstatus:‸\n---\n", "---\nstatus: active\n---\n"),
            ("---\ndep‸", "---\ndepends_on: "),
            ("---\nstatus: act‸\n\nText", "---\nstatus: active\n\nText"),
            ("---\nchecks: [t‸\n---\n", "---\nchecks: [test\n---\n"),
            ("---\ndepends_on: [T-cart, 계산‸]\n---\n", "---\ndepends_on: [T-cart, T-fee1]\n---\n"),
            ("---\nfiles:\n  - src/f‸\n---\n", "---\nfiles:\n  - src/fee.rs\n---\n"),
            ("---\ndue: tomo‸\n---\n", "---\ndue: 2027-03-02\n---\n"),
        ] {
            let first = editor.ask("completion", "tasks/new.md", marked)["items"][0]["textEdit"].take();
            assert!(first.is_object(), "{marked}");
            assert_eq!(editor.edited(&marked.replace('‸', ""), &[first]), completed);
        }
    }
}

#[test]
fn an_unsaved_problem_has_its_exact_place_and_a_fix() {
    let sandbox = shop();
    let mut editor = Editor::start(&sandbox);
    for (marked, code, place, mended) in [
        ("---\ndepends_on: [T-cart, ‸T-fee]\n---\n", "UNKNOWN_DEPENDENCY", "T-fee", "[T-cart, T-fee1]"),
        ("---\ndepends_on: [‸T-crat]\n---\n", "UNKNOWN_DEPENDENCY", "T-crat", "[T-cart]"),
        ("---\nchecks: [test, ‸tset]\n---\n", "UNKNOWN_CHECK", "tset", "[test, test]"),
        ("---\nstatus: ‸actve\n---\n", "UNKNOWN_STATUS", "actve", "status: active"),
        ("---\n‸deadlin: 2027-03-01\n---\n", "UNCLEAR_KEY", "2027-03-01", "deadline: 2027"),
        (
            "😀 한글 ‸[정책](배송%20정책x/배송%20정책.md)",
            "BROKEN_LINK",
            "[정책](배송%20정책x/배송%20정책.md)",
            "(../notes/배송%20정책.md)",
        ),
        ("‸[[index#Part|it]]", "AMBIGUOUS_LINK", "[[index#Part|it]]", "[[notes/a/index#Part|it]]"),
    ] {
        let (actions, text) = (editor.ask("codeAction", "tasks/new.md", marked), marked.replace('‸', ""));
        let found = editor.diagnostics(|_| true);
        assert_eq!((each(&found, "code"), editor.spanned(&text, &found[0]["range"])), (vec![code], place));
        let edits = actions[0]["edit"]["changes"][editor.uri("tasks/new.md")]
            .as_array()
            .unwrap_or_else(|| panic!("{marked}"));
        assert!(editor.edited(&text, edits).contains(mended), "{marked}: {actions}");
    }
}

#[test]
fn tasks_are_offered_before_a_letter_and_a_mistyped_link_has_a_fix() {
    let sandbox = shop();
    let mut editor = Editor::start(&sandbox);
    for marked in ["---\ndepends_on: [‸]\n---\n", "After T-‸", "[[‸"] {
        let offered = editor.ask("completion", "tasks/new.md", marked);
        assert!(
            ["Cart", "배송비 계산"].iter().all(|title| each(&offered["items"], "label").contains(title)),
            "{offered}"
        );
    }
    assert_eq!(
        editor.ask("codeAction", "tasks/new.md", "‸[[배송 정첵]]")[0]["title"],
        "Change to notes/배송 정책"
    );
    let actions = editor.ask("codeAction", "tasks/new.md", "---\ndepends_on: [T-crat, ‸T-catr]\n---\n");
    assert_eq!(each(&actions, "title"), ["Change to T-cart (Cart)"]);
    editor.at("tasks/new.md", "---\nid: T-new\ndepends_on: [T-new]\n---\n");
    assert_eq!(each(&editor.diagnostics(|_| true), "code"), ["CYCLE"]);
}

#[test]
fn a_long_check_is_answered_at_once_and_ends_with_a_message() {
    let sandbox = Sandbox::with_settings(
        "[checks]\nslow = \"until test -e go; do sleep 0.1; done; echo no luck; false\"\n",
    );
    sandbox.write("tasks/cart.md", "---\nid: T-cart\nchecks: [slow]\n---\n# Cart\n");
    let mut editor = Editor::start(&sandbox);
    editor.run("tasks/cart.md", "# Cart", "Run its checks").unwrap();
    sandbox.write("go", "");
    let failure = editor.wait_for("window/showMessage", |params| params["type"] == 1);
    assert!(failure["message"].as_str().unwrap().contains("no luck"), "{failure}");
}

#[test]
fn diagnostics_follow_typing_and_outside_edits_whoever_watches() {
    let sandbox = shop();
    let mut editors = [Editor::start(&sandbox), Editor::start(&sandbox)];
    for (editor, id) in editors.iter_mut().zip(["T-one", "T-two"]) {
        let place = editor.at("tasks/new.md", "---\ntitle: 😀\ndepends_on: [‸]\n---\n");
        assert_eq!(editor.diagnostics(|_| true), json!([]));
        editor.version += 1;
        let change = json!({"textDocument": {"uri": editor.uri("tasks/new.md"), "version": editor.version}, "contentChanges": [{"range": place["range"], "text": id}]});
        editor.notify("textDocument/didChange", change);
        assert_eq!(each(&editor.diagnostics(|_| true), "code"), ["UNKNOWN_DEPENDENCY"]);
        sandbox.write(&format!("tasks/{id}.md"), format!("---\nid: {id}\n---\n"));
        editor.diagnostics(|found| *found == json!([]));
    }
}

#[test]
fn a_checkpoint_that_is_edited_and_a_buffer_that_is_outdated_say_so() {
    let sandbox = shop();
    sandbox.write("ok", "");
    let mut editor = Editor::start(&sandbox);
    editor.at("tasks/cart.md", &sandbox.read("tasks/cart.md"));
    editor.diagnostics(|_| true);
    let path = sandbox.json("done T-cart")["path"].as_str().unwrap().to_owned();
    editor.diagnostics(|found| each(found, "code").contains(&"CHANGED_ON_DISK"));

    let (saved, edited) = (sandbox.read(&path), sandbox.read(&path).replace("Cart", "Trolley"));
    let undo = editor.ask("codeAction", &path, &edited);
    assert_eq!(each(&editor.diagnostics(|_| true), "code"), ["IMMUTABLE"]);
    assert_eq!(
        editor.edited(&edited, undo[0]["edit"]["changes"][editor.uri(&path)].as_array().unwrap()),
        saved
    );
    std::fs::remove_file(sandbox.path(&path)).unwrap();
    sandbox.write(&path, &edited);
    editor.at(&path, &edited);
    editor.diagnostics(|found| each(found, "code") == ["CHECKPOINT_CHANGED"]);
}

#[test]
fn names_lead_to_their_records_and_back() {
    let sandbox = shop();
    let mut editor = Editor::start(&sandbox);
    let target = editor.ask("definition", "notes/new.md", "[[배송 ‸정책#예외 😀#Islands]]");
    assert_eq!(
        json!([target[0]["uri"], target[0]["range"]["start"]["line"]]),
        json!([editor.uri("notes/배송 정책.md"), 7])
    );
    assert_eq!(
        editor.ask("definition", "notes/a/index.md", "[[#‸Own]]\n\n## Own\n")[0]["range"]["start"]["line"],
        2
    );
    assert_eq!(
        editor.ask("definition", "src/fee.rs", "// See T-f‸ee1.\n")[0]["uri"],
        editor.uri("tasks/fee.md")
    );

    let hover = editor.ask("hover", "notes/new.md", "‸T-fee1을 먼저, [[T-cart]] 다음에")["contents"]["value"]
        .to_string();
    assert!(
        ["배송비 계산", "todo", "Waits for T-cart (Cart, todo)", r"Add the fee."]
            .iter()
            .all(|part| hover.contains(part)),
        "{hover}"
    );
    let whole = json!({"textDocument": {"uri": editor.uri("notes/new.md")}, "range": {"start": {"line": 0, "character": 0}, "end": {"line": 9, "character": 0}}});
    assert_eq!(
        each(&editor.request("textDocument/inlayHint", whole).unwrap(), "label"),
        ["배송비 계산 · todo", "Cart · todo"]
    );

    sandbox.write("notes/plain.md", "After T-cart.\n");
    let found = editor.ask("references", "tasks/cart.md", &sandbox.read("tasks/cart.md"));
    assert_eq!(
        each(&found, "uri"),
        ["notes/new.md", "notes/plain.md", "tasks/fee.md"].map(|path| editor.uri(path))
    );
    assert_eq!(editor.spanned(&sandbox.read("tasks/fee.md"), &found[2]["range"]), "T-cart");

    let outline = editor.ask("documentSymbol", "notes/배송 정책.md", &sandbox.read("notes/배송 정책.md"));
    assert_eq!(json!([outline[0]["name"], outline[0]["children"][0]["name"]]), json!(["예외 😀", "Islands"]));
    assert_eq!(
        each(&editor.request("workspace/symbol", json!({"query": "배송"})).unwrap(), "name"),
        ["배송 정책", "배송비 계산 T-fee1"]
    );
}

#[test]
fn a_rename_makes_the_edits_of_move_in_unsaved_text_too_and_writes_nothing() {
    let make = || {
        let sandbox = shop();
        sandbox.write("notes/crlf.md", "One\r\nSee [[배송 정책#Islands]] and [it](배송%20정책.md).\r\n");
        sandbox.write("tasks/read.md", "---\nid: T-read\ncreated_by: human:kim\n---\nRead [[배송 정책]].\n");
        sandbox
    };
    let (sandbox, twin) = (make(), make());
    sandbox.json("done T-read");
    let (before, mut editor) = (sandbox.files(), Editor::start(&sandbox));
    let mut params = editor.at("notes/b/index.md", "😀 New, unsaved: [[‸배송 정책|policy]]\n");
    params["newName"] = "Delivery".into();
    let edit = editor.request("textDocument/rename", params.clone()).unwrap();
    assert_eq!(sandbox.files(), before);
    params["newName"] = "crlf".into();
    assert!(editor.request("textDocument/rename", params).unwrap_err().message.contains("exists already"));

    sandbox.write("notes/b/index.md", "😀 New, unsaved: [[배송 정책|policy]]\n");
    for change in edit["documentChanges"].as_array().unwrap() {
        let file = |uri: &Value| url::Url::parse(uri.as_str().unwrap()).unwrap().to_file_path().unwrap();
        if change["kind"] == "rename" {
            std::fs::rename(file(&change["oldUri"]), file(&change["newUri"])).unwrap();
        } else {
            let path = file(&change["textDocument"]["uri"]);
            std::fs::write(
                &path,
                editor.edited(&std::fs::read_to_string(&path).unwrap(), change["edits"].as_array().unwrap()),
            )
            .unwrap();
        }
    }
    twin.json("move '배송 정책' Delivery");
    for path in ["notes/crlf.md", "notes/Delivery.md"] {
        assert_eq!(sandbox.read(path), twin.read(path));
    }
    assert_eq!(sandbox.read("notes/b/index.md"), "😀 New, unsaved: [[Delivery|policy]]\n");
    assert!(sandbox.read("tasks/read.md").contains("[[Delivery]]"));
    assert_eq!(sandbox.show("T-read")["evidence"], "unverified");
}

#[test]
fn actions_are_the_operations_and_never_go_behind_unsaved_text() {
    let sandbox = shop();
    let mut editor = Editor::start(&sandbox);
    let start =
        editor.ask("codeAction", "tasks/cart.md", "---\nid: T-cart\n---\nUnsaved")[0]["command"].take();
    assert!(editor.request("workspace/executeCommand", start).unwrap_err().message.contains("Save it first"));
    editor.run("tasks/cart.md", "Cart", "Start").unwrap();
    editor.run("tasks/cart.md", "Cart", "Stage").unwrap();
    assert!(editor.run("tasks/cart.md", "Cart", "Run its checks").unwrap_err().message.ends_with("not yet"));
    sandbox.write("ok", "");
    editor.run("tasks/cart.md", "Cart", "Run its checks").unwrap();
    assert_eq!(sandbox.show("T-cart")["evidence"], "verified");

    sandbox.json("task log T-fee1 'Round down'");
    sandbox.json("task log T-fee1 'Jeju is dearer'");
    editor.run("tasks/fee.md", "Round down", "Promote log entry 1").unwrap();
    assert_eq!(sandbox.show("Round down")["origin"], "T-fee1");

    sandbox.write("notes/a/draft.md", "See [[새 규칙]].\n");
    editor.run("notes/a/draft.md", "새", "Create the note notes/a/새 규칙.md").unwrap();
    let created = editor.uri("notes/a/새 규칙.md");
    editor.wait_for("window/showDocument", |params| params["uri"] == created);
    assert_eq!(each(&sandbox.json("links draft")["outgoing"], "path"), ["notes/a/새 규칙.md"]);

    let note =
        sandbox.json("note add 'Fees are whole' --file src/fee.rs")["path"].as_str().unwrap().to_owned();
    sandbox.write("src/fee.rs", "// Changed.\n");
    let lenses = editor.ask("codeLens", "src/fee.rs", "// Changed.\n");
    let titles = Vec::from_iter(
        lenses.as_array().unwrap().iter().map(|lens| lens["command"]["title"].as_str().unwrap()),
    );
    assert_eq!(titles, ["Note, possibly outdated: Fees are whole", "Task, todo: 배송비 계산"]);
    editor.request("workspace/executeCommand", lenses[1]["command"].clone()).unwrap();
    editor
        .wait_for("window/showDocument", |params| params["uri"].as_str().unwrap().ends_with("tasks/fee.md"));
    editor.run(&note, "title", "It still holds").unwrap();
    assert_eq!(sandbox.json("note list --stale")["total"], 0);
}

#[test]
fn an_agents_editor_is_held_to_the_policy() {
    let sandbox = shop();
    sandbox.json("set T-cart tier=3");
    assert!(Editor::with(&sandbox, "--agent bot lsp", false).run("tasks/cart.md", "Cart", "Start").is_err());
    assert_eq!(sandbox.show("T-cart")["status"], "todo");
}

#[test]
fn it_is_quiet_outside_a_workspace_survives_nonsense_and_leaves_with_its_editor() {
    let sandbox = Sandbox::empty();
    let mut editor = Editor::start(&sandbox);
    for method in ["completion", "hover", "codeAction", "codeLens", "documentSymbol", "rename"] {
        assert_eq!(editor.ask(method, "a.md", "---\nstatus: [\n---\n[[‸"), Value::Null);
    }
    assert!(editor.heard.is_empty() && std::fs::read_dir(sandbox.path("")).unwrap().next().is_none());

    for junk in [
        "Content-Length: 5\r\n\r\n{oops",
        "Content-Length: 2\r\n\r\n[]",
        "Content-Length: 99999999999999\r\n\r\n",
        "no header\r\n",
    ] {
        editor.process.stdin.as_mut().unwrap().write_all(junk.as_bytes()).unwrap();
        editor.wait_for("unreadable", |_| true);
        assert_eq!(editor.request("no/such", json!({})).unwrap_err().code, -32601);
    }
    editor.notify("textDocument/didChange", json!({"textDocument": 1}));
    assert_eq!(editor.request("textDocument/hover", json!({"position": "x"})).unwrap_err().code, -32602);
    assert_eq!(
        editor.request("workspace/executeCommand", json!({"command": "rm"})).unwrap_err().code,
        -32602
    );
    drop(editor.process.stdin.take());
    assert!(editor.process.wait().unwrap().success());

    let mut editor = Editor::start(&sandbox);
    editor.request("shutdown", Value::Null).unwrap();
    editor.notify("exit", Value::Null);
    assert!(editor.process.wait().unwrap().success());
}

#[test]
fn no_text_or_place_makes_a_request_fail() {
    const PIECES: [&str; 22] = [
        "---\n",
        "+++\n",
        "[[",
        "]]",
        "](",
        ")",
        "#",
        "^",
        "|",
        "\n",
        "\r\n",
        " ",
        "depends_on: ",
        "files: ",
        "[",
        ",",
        "T-cart",
        "배송 정책",
        "😀",
        "`",
        "## Log\n- ",
        "status: x",
    ];
    let sandbox = shop();
    let mut editor = Editor::start(&sandbox);
    for seed in 0..crate::support::scaled(60, 5000) {
        let mut rng = fastrand::Rng::with_seed(seed);
        let mut pieces = Vec::from_iter((0..rng.usize(..24)).map(|_| PIECES[rng.usize(..PIECES.len())]));
        pieces.insert(rng.usize(..=pieces.len()), "‸");
        let marked = if rng.bool() { format!("---\n{}\n---\n", pieces.concat()) } else { pieces.concat() };
        let params = editor.at("tasks/new.md", &marked);
        for method in [
            "completion",
            "definition",
            "hover",
            "codeAction",
            "inlayHint",
            "documentSymbol",
            "prepareRename",
        ] {
            assert!(
                editor.request(&format!("textDocument/{method}"), params.clone()).is_ok(),
                "{method}: {marked:?}"
            );
        }
    }
}
