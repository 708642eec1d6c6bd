//! The console over plain HTTP. tests/outside/console_browser.py drives it in a browser.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::{Child, Stdio};

use crate::support::Sandbox;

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

    fn get(&self, path: &str) -> (u16, String) {
        self.ask(&format!("GET {path}"), &[self.own_host(), self.cookie.clone()], "")
    }

    fn page(&self, path: &str) -> String {
        let (status, reply) = self.get(path);
        assert_eq!(status, 200, "{path}: {reply}");
        reply
    }

    pub fn start_post(&self, path: &str, body: &str) -> TcpStream {
        let headers = [self.own_host(), self.cookie.clone(), format!("Origin: http://{}", self.host)];
        self.open(&format!("POST {path}"), &headers, body)
    }

    fn post(&self, path: &str, body: &str) -> u16 {
        std::io::read_to_string(self.start_post(path, body)).unwrap()[9..12].parse().unwrap()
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

const PAGES: [&str; 11] = [
    "/",
    "/tasks",
    "/tasks?status=done&tag=a",
    "/plan",
    "/notes",
    "/notes?q=ca",
    "/history",
    "/approvals",
    "/messages",
    "/report",
    "/console.js",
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
    for path in PAGES.into_iter().chain(["/?token=wrong", "/?token=", "/revision", "/image/notes/a.png"]) {
        assert_eq!(console.ask(&format!("GET {path}"), std::slice::from_ref(&host), "").0, 401, "{path}");
    }
    assert_eq!(console.ask("GET /", &[host.clone(), format!("{cookie}x")], "").0, 401);
    assert_eq!(console.ask("GET /", &["Host: other.example".into(), cookie.clone()], "").0, 403);
    for origin in
        ["Origin: http://other.example", "Origin: http://127.0.0.1:1", "Origin: null", "X-No: origin"]
    {
        assert_eq!(
            console.ask("POST /send", &[host.clone(), cookie.clone(), origin.into()], "to=bot&text=Go").0,
            403,
            "{origin}"
        );
    }
    assert_eq!(sandbox.json("--agent bot inbox")["total"], 0);
    assert_eq!(console.post("/send", "to=bot&text=Go%0D%0Anow"), 303);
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
    for path in ["/show?id=notes/a.md", "/notes", "/notes?q=alert", "/notes?q=%22%3E%3Cu%3E"] {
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
    assert_eq!(agents.post("/decide", &seen), 403);
    let revision = console.page("/revision").lines().last().unwrap().to_owned();
    assert!(console.page("/revision").ends_with(&revision));
    sandbox
        .json(&format!("--agent bot propose {id} --option 'By date' --option 'Drop all data' --recommend 1"));
    assert!(!console.page("/revision").ends_with(&revision));
    assert_eq!(console.post("/decide", &seen), 409);
    assert_eq!(sandbox.json("approvals")["total"], 1);
    assert_eq!(console.post("/decide", &console.approval(id)), 303);
    assert_eq!(sandbox.json("approvals")["total"], 0);
    sandbox.json(&format!("--agent bot task start {id}"));
}

#[test]
fn a_request_past_the_limit_is_refused_and_the_next_is_served() {
    let sandbox = Sandbox::new();
    let console = Console::start(&sandbox, "serve");
    let form = "to=bot&text=";
    assert_eq!(console.post("/send", &format!("{form}{}", "x".repeat((1 << 20) + 1 - form.len()))), 413);
    assert_eq!(console.post("/send", &format!("{form}Hello")), 303);
    assert_eq!(sandbox.json("inbox --for bot")["total"], 1);
}
