//! The console over plain HTTP. tests/outside/console_browser.py drives it in a browser.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::{Child, Stdio};

use serde_json::json;

use crate::support::{Sandbox, each};

pub struct Console {
    process: Child,
    host: String,
    token: String,
    cookie: String,
}

impl Console {
    pub fn start(sandbox: &Sandbox, line: &str) -> Self {
        let mut process = sandbox.command(&format!("--json {line}")).stdout(Stdio::piped()).spawn().unwrap();
        let mut lines = BufReader::new(process.stdout.take().unwrap()).lines().map(Result::unwrap);
        let printed = lines.find(|line| line.contains("http://")).unwrap();
        let address = printed.split('"').find_map(|part| part.strip_prefix("http://")).unwrap();
        let (host, token) = address.split_once("/?token=").unwrap();
        let mut console = Self { process, host: host.into(), token: token.into(), cookie: String::new() };
        let (status, reply) =
            console.ask(&format!("GET /?token={}", console.token), &[console.own_host()], "");
        assert_eq!(status, 303);
        let cookie = reply.lines().find_map(|line| line.strip_prefix("set-cookie: ")).unwrap();
        assert!(
            cookie.contains("HttpOnly")
                && cookie.contains("SameSite=Strict")
                && !cookie.contains(&console.token)
        );
        console.cookie = format!("Cookie: {}", cookie.split(';').next().unwrap());
        console
    }

    fn own_host(&self) -> String {
        format!("Host: {}", self.host)
    }

    fn open(&self, request: &str, headers: &[String], body: &str) -> TcpStream {
        let mut stream = TcpStream::connect(&self.host).unwrap();
        let whole = format!(
            "{request} HTTP/1.1\r\n{}\r\nConnection: close\r\nContent-Type: application/x-www-form-urlencoded\r\nContent-Length: {}\r\n\r\n{body}",
            headers.join("\r\n"),
            body.len()
        );
        stream.write_all(whole.as_bytes()).unwrap();
        stream
    }

    fn ask(&self, request: &str, headers: &[String], body: &str) -> (u16, String) {
        let mut reply = String::new();
        self.open(request, headers, body).read_to_string(&mut reply).unwrap();
        (reply[9..12].parse().unwrap(), reply)
    }

    pub fn get(&self, path: &str) -> (u16, String) {
        self.ask(&format!("GET {path}"), &[self.own_host(), self.cookie.clone()], "")
    }

    /// As a reader sees it: with the escapes of slashes and quotes undone.
    pub fn page(&self, path: &str) -> String {
        let (status, reply) = self.get(path);
        assert_eq!(status, 200, "{path}: {reply}");
        reply.replace("&#x2f;", "/").replace("&#x27;", "'")
    }

    pub fn start_post(&self, path: &str, body: &str) -> TcpStream {
        let headers = [self.own_host(), self.cookie.clone(), format!("Origin: http://{}", self.host)];
        self.open(&format!("POST {path}"), &headers, body)
    }

    fn post(&self, path: &str, body: &str) -> u16 {
        std::io::read_to_string(self.start_post(path, body)).unwrap()[9..12].parse().unwrap()
    }

    /// As the script sends a form: the status, and what is said of it.
    fn act(&self, action: &str, once: &str, fields: &[(&str, &str)]) -> (u16, String) {
        let headers = [
            self.own_host(),
            self.cookie.clone(),
            format!("Origin: http://{}", self.host),
            format!("Galpi-Once: {once}"),
        ];
        self.ask(&format!("POST /do/{action}"), &headers, &serde_urlencoded::to_string(fields).unwrap())
    }

    fn done(&self, action: &str, fields: &[(&str, &str)]) -> String {
        let (status, reply) = self.act(action, &fastrand::u64(..).to_string(), fields);
        assert_eq!(status, 200, "{action}: {reply}");
        reply
    }

    /// The form that approves the one pending proposal, as it is now.
    fn approval(&self, id: &str) -> String {
        let page = self.page("/approvals");
        let binding = page.split("data-binding=\"").nth(1).unwrap().split('"').next().unwrap();
        format!("id={id}&verdict=approved&option=2&expect={binding}")
    }
}

impl Drop for Console {
    fn drop(&mut self) {
        let _ = (self.process.kill(), self.process.wait());
    }
}

const PAGES: [&str; 15] = [
    "/",
    "/tasks",
    "/tasks?status=done&tag=a",
    "/plan",
    "/plan?status=warnings",
    "/notes",
    "/search",
    "/search?q=ca",
    "/search?q=task:T",
    "/activity",
    "/activity?since=tues&by=x",
    "/history",
    "/approvals",
    "/messages",
    "/report",
];

#[test]
fn every_page_and_record_is_shown_in_an_empty_workspace_and_in_the_example() {
    let example = Sandbox::empty();
    example.json("init --example");
    for sandbox in [&Sandbox::new(), &example] {
        let console = Console::start(sandbox, "serve");
        for path in PAGES {
            assert!(console.page(path).contains("content-security-policy: default-src 'none'"), "{path}");
        }
        assert_eq!([console.get("/nowhere").0, console.get("/show?id=T-nothing").0], [404, 404]);
    }
    let console = Console::start(&example, "serve");
    let records = example.text("export");
    assert!(records.lines().count() > 5);
    for record in records.lines().map(|line| serde_json::from_str::<serde_json::Value>(line).unwrap()) {
        let path = percent_encoding::utf8_percent_encode(
            record["path"].as_str().unwrap(),
            percent_encoding::NON_ALPHANUMERIC,
        );
        assert!(console.page(&format!("/show?id={path}")).contains("<h1"));
    }
}

#[test]
fn nothing_is_served_without_the_token_or_to_another_site() {
    let sandbox = Sandbox::new();
    let console = Console::start(&sandbox, "serve");
    assert!(console.host.starts_with("127.0.0.1:"));
    let (host, cookie) = (console.own_host(), console.cookie.clone());
    for path in
        PAGES.into_iter().chain(["/?token=wrong", "/?token=", "/file/notes/a.pdf", "/image/notes/a.png"])
    {
        assert_eq!(console.ask(&format!("GET {path}"), std::slice::from_ref(&host), "").0, 401, "{path}");
    }
    assert_eq!(console.ask("GET /", &[host.clone(), format!("{cookie}x")], "").0, 401);
    assert_eq!(console.ask("GET /", &["Host: other.example".into(), cookie.clone()], "").0, 403);
    for origin in
        ["Origin: http://other.example", "Origin: http://127.0.0.1:1", "Origin: null", "X-No: origin"]
    {
        assert_eq!(
            console.ask("POST /do/send", &[host.clone(), cookie.clone(), origin.into()], "to=bot&text=Go").0,
            403,
            "{origin}"
        );
    }
    assert_eq!(sandbox.json("--agent bot inbox")["total"], 0);
    assert_eq!(console.post("/do/send", "to=bot&text=Go%0D%0Anow"), 303);
    assert_eq!(sandbox.json("--agent bot inbox")["messages"][0]["body"], "Go\nnow");
}

#[test]
fn a_records_text_stays_text_and_only_its_pictures_are_served() {
    let sandbox = Sandbox::new();
    sandbox.write("notes/a.md", "---\ntitle: <i onclick=x>T\ntags: ['\"><u>']\n---\n<script>alert(1)</script>\n\n[x](javascript:alert(1)) <img src=//other.example/a.png onerror=x>\n\n![r](https://other.example/b.png) ![l](own.png)\n");
    sandbox.write("notes/own.png", "own");
    sandbox.write("secret.png", "secret");
    std::fs::write(sandbox.outside("secret.png"), "secret").unwrap();
    #[cfg(unix)]
    for (name, target) in
        [("notes/out.png", sandbox.outside("secret.png")), ("notes/up.png", sandbox.path("secret.png"))]
    {
        std::os::unix::fs::symlink(target, sandbox.path(name)).unwrap();
    }
    let console = Console::start(&sandbox, "serve");
    for path in ["/show?id=notes/a.md", "/notes", "/search?q=alert", "/search?q=%22%3E%3Cu%3E"] {
        let page = console.page(path);
        for live in ["<script>", "<i ", "<u>", "href=\"javascript", "src=\"//", "src=\"http", " onerror=\""] {
            assert!(!page.contains(live), "{path} has {live}");
        }
    }
    assert!(console.page("/show?id=notes/a.md").contains("src=\"/image/notes/own.png\""));
    assert!(console.page("/image/notes/own.png").ends_with("own"));
    for path in [
        "secret.png",
        "notes/../secret.png",
        "notes/%2e%2e/%2e%2e/secret.png",
        "notes/out.png",
        "notes/up.png",
        "notes/a.md",
    ] {
        assert_eq!(console.get(&format!("/image/{path}")).0, 404, "{path}");
    }
}

#[test]
fn a_decision_is_a_persons_and_applies_to_the_text_that_was_shown() {
    let sandbox = Sandbox::new();
    let task = sandbox.json("--agent bot task add Shard --tier 3 --leverage 2");
    let id = task["id"].as_str().unwrap();
    sandbox
        .json(&format!("--agent bot propose {id} --option 'By date' --option 'By customer' --recommend 1"));
    let (console, agents) =
        (Console::start(&sandbox, "serve"), Console::start(&sandbox, "--agent bot serve"));
    let seen = console.approval(id);
    assert_eq!(agents.post("/do/decide", &seen), 403);

    sandbox
        .json(&format!("--agent bot propose {id} --option 'By date' --option 'Drop all data' --recommend 1"));

    assert_eq!(console.post("/do/decide", &seen), 409);
    assert_eq!(sandbox.json("approvals")["total"], 1);
    let seen = console.approval(id);
    assert_eq!(console.post("/do/decide", &seen), 303);
    assert_eq!(sandbox.json("approvals")["total"], 0);
    for second in [seen.replace("option=2", "option=1"), seen.replace("approved", "rejected&text=No")] {
        assert_eq!(console.post("/do/decide", &second), 409);
    }
    assert_eq!(sandbox.show(id)["approval"]["option"], 2);
    assert!(console.page(&format!("/approvals?shown={id}")).contains("was approved by"));
    sandbox.json(&format!("--agent bot task start {id}"));
}

#[test]
fn a_request_past_the_limit_is_refused_and_the_next_is_served() {
    let sandbox = Sandbox::new();
    let console = Console::start(&sandbox, "serve");
    let form = "to=bot&text=";
    assert_eq!(console.post("/do/send", &format!("{form}{}", "x".repeat((1 << 20) + 1 - form.len()))), 413);
    assert_eq!(console.post("/do/send", &format!("{form}Hello")), 303);
    assert_eq!(sandbox.json("inbox --for bot")["total"], 1);
}

fn has_all(page: &str, parts: &[&str]) {
    for part in parts {
        assert!(page.contains(part), "no {part} in {}", &page[page.find("<main").unwrap_or(0)..]);
    }
}

#[test]
fn a_voided_approval_returns_with_the_choice_the_remark_and_the_change() {
    let sandbox = Sandbox::new();
    sandbox.json("--agent bot task add Shard --id T-1 --tier 3 --leverage 2 --body 'Only orders.'");
    sandbox.json("--agent bot propose T-1 --option 'By date' --option 'By customer' --recommend 1");
    sandbox.json("approve T-1 --option 2 --decision 'Keep Ids Stable'");
    sandbox.json("edit T-1 --replace Only All");
    let page = Console::start(&sandbox, "serve").page("/approvals");
    has_all(
        &page,
        &[
            "value=\"2\" checked",
            "Keep Ids Stable</textarea>",
            "<del>− Only orders.</del>",
            "<ins>+ All orders.</ins>",
        ],
    );
    assert!(!page.contains("value=\"1\" checked"));
}

#[test]
fn a_page_that_decisions_have_emptied_shows_the_rest() {
    let sandbox = Sandbox::new();
    sandbox.json("--agent bot task add Shard --id T-1 --tier 3 --leverage 2");
    sandbox.json("--agent bot propose T-1 --option A --option B --recommend 1");
    let page = Console::start(&sandbox, "serve").page("/approvals?offset=10");
    assert!(page.contains("decide-T-1") && !page.contains("Nothing waits"));
}

#[test]
fn each_action_does_what_its_command_does() {
    let sandbox = Sandbox::with_settings("[checks]\ntest = \"echo the output; test -e ok\"\n");
    let console = Console::start(&sandbox, "serve");
    console.done(
        "add-task",
        &[
            ("id", "T-1"),
            ("title", "Ship"),
            ("criteria", "One\r\nTwo"),
            ("checks", "test"),
            ("tags", "a, b"),
            ("deadline", ""),
        ],
    );
    let on = |action: &str, more: &[(&str, &str)]| console.done(action, &[&[("id", "T-1")], more].concat());
    on("start", &[]);
    on("block", &[("text", "Which port?")]);
    on("unblock", &[("text", "8080")]);
    on("log", &[("text", "Half\r\nway"), ("handoff", "on")]);
    on("set", &[("part", "deadline"), ("value", "2027-03-05")]);
    on("set", &[("part", "importance"), ("was", "3"), ("value", "5")]);
    on("tick", &[("numbers", "1")]);
    let task = sandbox.show("T-1");
    assert_eq!(
        json!([task["deadline"], task["importance"], task["tags"]]),
        json!(["2027-03-05", 5, ["a", "b"]])
    );
    assert_eq!(each(&task["log"], "text"), ["Which port?", "8080", "Half\nway"]);

    let (status, refusal) = console.act("done", "a", &[("ids", "T-1")]);
    assert!(status == 409 && refusal.contains("2. Two") && !refusal.contains("galpi "), "{refusal}");
    on("tick", &[("numbers", "2")]);
    has_all(&console.act("done", "b", &[("ids", "T-1")]).1, &["failed with exit status 1", "the output"]);
    sandbox.write("ok", "");
    has_all(&console.done("done", &[("ids", "T-1")]), &["Closed", "verified"]);

    console.done("add-note", &[("id", "N-1"), ("title", "Ports"), ("body", "Use 8080.")]);
    console.done("archive", &[("id", "N-1")]);
    assert_eq!(sandbox.json("note list --archived")["total"], 1);
    has_all(&console.page("/activity"), &["Ship", "Which port?", "Ports"]);
    let (status, refusal) = console.act("log", "c", &[("id", "T-1"), ("text", " ")]);
    assert!(
        status == 400 && refusal.contains("be empty") && !refusal.contains("standard input"),
        "{refusal}"
    );
}

#[test]
fn a_stale_form_changes_nothing() {
    let sandbox = Sandbox::new();
    sandbox
        .json("task add Ship --id T-1 --criterion New --criterion Old --deadline 2027-04-01 --importance 4");
    sandbox.json("task block T-1 'A newer question'");
    let (console, before) = (Console::start(&sandbox, "serve"), sandbox.files());
    for (action, part, was, more) in [
        ("set", "deadline", "2027-03-01", ("value", "friday")),
        ("set", "deadline", "", ("value", "friday")),
        ("set", "importance", "3", ("value", "1")),
        ("block", "status", "todo", ("text", "An older one")),
        ("unblock", "status", "blocked An older one", ("text", "Yes")),
        ("tick", "criterion", "Old", ("numbers", "1")),
    ] {
        let (status, reply) = console.act(action, part, &[("id", "T-1"), ("part", part), ("was", was), more]);
        assert!(
            status == 409 && reply.contains("has changed since it was shown"),
            "{action} {part}: {reply}"
        );
    }
    assert_eq!(sandbox.files(), before);
}

#[test]
fn a_form_that_is_sent_again_is_done_once_and_a_doubtful_recipient_is_named() {
    let sandbox = Sandbox::new();
    let console = Console::start(&sandbox, "serve");
    for _ in 0..2 {
        has_all(&console.act("send", "same", &[("to", "bakre"), ("text", "Go")]).1, &["Nobody called bakre"]);
    }
    assert_eq!(sandbox.json("inbox --for bakre")["total"], 1);
}

#[test]
fn an_agents_console_has_an_agents_rights() {
    let sandbox = Sandbox::new();
    sandbox.json("task add Redesign --id T-1 --tier 3");
    let console = Console::start(&sandbox, "--agent bot serve");
    assert_eq!(console.act("start", "a", &[("id", "T-1")]).0, 409);
    assert_eq!(console.act("done", "b", &[("ids", "T-1")]).0, 409);
    assert_eq!(console.act("open", "c", &[("id", "T-1")]).0, 403);
    console.done("log", &[("id", "T-1"), ("text", "Seen")]);
    assert_eq!(each(&sandbox.show("T-1")["log"], "author"), ["agent:bot"]);
}

#[test]
fn threads_stay_whole_and_a_reply_goes_to_the_one_who_wrote_to_me() {
    let sandbox = Sandbox::new();
    let me = sandbox.open().caller().name().bare().to_owned();
    let question =
        sandbox.json(&format!("--agent ann send --to {me} 'Which Vec<String>?\nSecond line'"))["id"]
            .as_str()
            .unwrap()
            .to_owned();
    for number in 0..45 {
        sandbox.write(
            &format!("messages/M-{number}.md"),
            format!("---\nfrom: agent:a\nto: b\n---\nNoise {number}\n"),
        );
    }
    sandbox.json(&format!("--agent bob send --to ann --reply-to {question} 'A third voice'"));
    let console = Console::start(&sandbox, "serve");
    let thread = |page: &str| {
        page.split("<article").find(|thread| thread.contains("A third voice")).map(str::to_owned)
    };
    has_all(
        &thread(&console.page("/messages")).unwrap(),
        &["Which Vec&lt;String&gt;?", "value=\"ann\"", "Mark as handled"],
    );
    assert!(thread(&console.page("/messages?offset=40")).is_none());
    let mine = console.page("/messages?whose=mine");
    assert!(thread(&mine).is_some() && !mine.contains("Noise"));
    has_all(&console.page(&format!("/show?id={question}")), &["Which Vec&lt;String&gt;?\nSecond line"]);
    console.done("send", &[("to", "ann"), ("replyTo", &question), ("ack", &question), ("text", "This one")]);
    assert_eq!(sandbox.json("inbox")["total"], 0);
}

#[test]
fn tasks_are_found_by_title_and_deadline_and_say_what_they_wait_for() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "tasks/a.md",
        "---\nid: T-a\nstatus: blocked\nblocked_reason: No Key Yet\ndeadline: 2020-01-05\n---\n# 배송 API\n",
    );
    sandbox.write("tasks/b.md", "---\nid: T-b\ndepends_on: [T-a, T-gone]\n---\n# Launch\n");
    sandbox.write("tasks/c.md", "---\nid: T-c\nstatus: dropped\ndeadline: 2020-01-05\n---\n# Old idea\n");
    let console = Console::start(&sandbox, "serve");
    has_all(&console.page("/tasks"), &["Old idea", "No Key Yet", "due 2020-01-05<"]);
    for filter in ["overdue=on", "title=%EB%B0%B0%EC%86%A1+api", "status=blocked"] {
        let page = console.page(&format!("/tasks?{filter}"));
        assert!(
            page.contains("No Key Yet") && !page.contains("Launch") && !page.contains("Old idea"),
            "{filter}"
        );
    }
    has_all(&console.page("/show?id=T-b"), &["waits for 2 tasks", "tag blocked", "unknown</span>T-gone"]);
    has_all(&console.page("/show?id=T-a"), &["Holds up · 1", "Launch"]);
    has_all(&console.page("/"), &["nothing can be started", "No Key Yet", "Unblock"]);
    sandbox.write("tasks/d.md", "---\nid: T-d\n---\n# Still planned\n");
    has_all(
        &console.page("/plan"),
        &[
            "Still planned",
            "href=\"/show?id=T-b\">T-b depends on `T-gone`",
            "was due 2020-01-05, and it is blocked (No Key Yet)",
        ],
    );
    assert!(!console.page("/").contains("galpi set"));
    console.done("forgo", &[("id", "T-b"), ("dependency", "T-gone")]);
    assert_eq!(sandbox.show("T-b")["dependsOn"], json!(["T-a"]));
    sandbox.write("galpi.toml", "[calendar]\ntime_zone = \"Asia/Seoul\"\n");
    has_all(&console.page("/plan"), &["time, UTC+09:00"]);
    has_all(
        &console.page("/graph?id=T-b"),
        &["class=\"todo centre\"", "class=\"blocked\"", "<path class=\"dependency\""],
    );
}

#[test]
fn a_personal_note_is_found_marked_and_shown() {
    let sandbox = Sandbox::new();
    sandbox.json("note add 'Zebra habits' --personal --body Stripes");
    let console = Console::start(&sandbox, "serve");
    let page = console.page("/search?q=zebra");
    assert!(page.contains(">personal<"));
    let address =
        page.split("href=\"").find(|link| link.starts_with("/show")).unwrap().split('&').next().unwrap();
    has_all(&console.page(address), &["Stripes"]);
}

#[test]
fn a_moved_record_is_still_found_and_no_page_sends_its_reader_to_the_terminal() {
    let sandbox = Sandbox::new();
    let old = sandbox.json("task add 'Ship it' --id T-abc")["path"].as_str().unwrap().to_owned();
    sandbox.json("move T-abc tasks/later/renamed.md");
    let console = Console::start(&sandbox, "serve");
    has_all(&console.page(&format!("/show?id={old}")), &["data-record=\"T-abc\""]);
    let (empty, example) = (Sandbox::new(), Sandbox::empty());
    example.json("init --example");
    for sandbox in [&sandbox, &empty, &example] {
        let console = Console::start(sandbox, "serve");
        for path in PAGES.into_iter().chain(["/show?id=nothing", "/notes?tag=nope"]) {
            let page = console.get(path).1;
            for command in [
                "search", "task ", "note ", "done", "next", "plan", "send", "approv", "inbox", "stage",
                "serve",
            ] {
                assert!(!page.contains(&format!("galpi {command}")), "{path} says galpi {command}");
            }
        }
    }
}
