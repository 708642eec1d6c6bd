//! Each form of Markdown, as the console shows it.

use crate::console::Console;
use crate::support::Sandbox;

fn prose(console: &Console, address: &str) -> String {
    let mut page = console.page(address);
    while page.contains("data-unfinished") {
        page = console.page(address);
    }
    let start = page.find("id=\"prose\">").unwrap_or_else(|| panic!("{page}"));
    page[start..page.find("<aside").unwrap()].replace(" rel=\"noopener noreferrer\"", "").replace('\n', "")
}

#[test]
fn each_form_reads_as_in_obsidian_and_on_github() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "notes/Other.md",
        "Intro.\n\n## Part\n\nIn the part.\n\n## Rest\n\nA block. ^b1\n\n![[Other]]\n",
    );
    let console = Console::start(&sandbox, "serve");
    for (markdown, expected, absent) in [
        (
            "> [!tip] My **title**\n> Body",
            "<div class=\"md-callout md-good\"><div class=\"md-title\">My <strong>title</strong></div><p>Body</p>",
            "[!",
        ),
        ("> [!WARNING]\n> Body", "md-warn\"><div class=\"md-title\">Warning</div>", "[!"),
        (
            "> [!faq]- Why?\n> Because",
            "<details class=\"md-callout md-warn\"><summary class=\"md-title\">Why?</summary>",
            "open",
        ),
        ("> [!note]+\n> Shown", "md-note\" open=\"\"><summary class=\"md-title\">Note</summary>", "[!"),
        ("Claim[^1]\n\n[^1]: Source", "href=\"#h-fn-1\" id=\"h-fnref-1\">1</a>", "[^"),
        ("Claim[^1]\n\n[^1]: Source", "<li id=\"h-fn-1\"><p>Source", "[^"),
        ("Claim^[An aside]", "An aside", "^["),
        ("A ==marked== word", "<mark>marked</mark>", "=="),
        ("Seen %%hidden%% too\n\n%%\nhidden\n\nhidden\n%%", "Seen", "hidden"),
        ("A block. ^id-1", "A block.", " ^id-1"),
        ("**배송비(3,000원)**는 별도", "<strong>배송비(3,000원)</strong>는", "**"),
        ("See https://example.com/a.", "<a href=\"https://example.com/a\">", "a.\""),
        ("| a | b |\n|:-:|--:|\n| 1 | 2 |", "<td align=\"center\">1</td><td align=\"right\">2</td>", "|"),
        (
            "- [ ] Open\n- [x] Met\n- [/] Begun\n- [-] Off",
            "md-open\">Open</li><li class=\"md-box md-met\">Met</li><li class=\"md-box md-begun\">",
            "[",
        ),
        (
            "~~Gone~~ and Vec<String>, from $5 to $10, $a_1 * b_1$",
            "<del>Gone</del> and Vec&lt;String&gt;, from $5 to $10, <code>a_1 * b_1</code>",
            "<em>",
        ),
        (
            "```rust\nfn main() { \"<b>\" } // hi\n```",
            "<span class=\"md-keyword\">fn</span> <span class=\"md-name\">main</span>",
            "<b>",
        ),
        ("```ts\nconst a: number = 1\n```", "<span class=\"md-keyword\">const</span>", "```"),
        ("```nothing\n<i>\n```", "<pre><code>&lt;i&gt;", "<span"),
        ("![[Other]]", "Other</a><p>Intro.</p><h2>Part</h2>", "![["),
        ("![[Other#Part]]", "In the part.", "Intro"),
        ("![[Other#^b1]]", "A block.", "Intro"),
        ("![[x.png|100]]", "<img src=\"/image/notes/x.png\" alt=\"x.png\" width=\"100\">", "|"),
        ("![[x.png#icon]]", "<img src=\"/image/notes/x.png\"", "![["),
        (
            "![A chart|200x80](sub/a%20b.png)",
            "<img src=\"/image/notes/sub/a%20b.png\" alt=\"A chart\" width=\"200\" height=\"80\">",
            "|",
        ),
        (
            "| a |\n|---|\n| ![[x.png\\|50]] [[Other\\|that]] |",
            "width=\"50\"> <a href=\"/show?id=notes/Other.md\">that</a>",
            "\\",
        ),
        (
            "[The spec](spec.pdf) ![[spec.pdf#page=2]]",
            "<a href=\"/file/notes/spec.pdf\">The spec</a> <a href=\"/file/notes/spec.pdf\">",
            "<img",
        ),
        ("[[Other#Part]]", "/show?id=notes/Other.md&amp;at=Part#here", "[["),
        ("## Name {#own}\n\n[to](#own)", "<h2 id=\"h-own\">Name</h2><p><a href=\"#h-own\">", "{#"),
        (
            "## 배포\n## 배포\n[to](#배포-1)",
            "<h2 id=\"h-배포-1\">배포</h2><p><a href=\"#h-%EB%B0%B0%ED%8F%AC-1\">",
            "at=",
        ),
        (
            "<div id=\"main\" class=\"card\" style=\"color: red\">Mine</div>",
            "<div id=\"h-main\">Mine</div>",
            "card",
        ),
    ] {
        sandbox.write("notes/a.md", markdown);
        let html = prose(&console, "/show?id=notes/a.md");
        assert!(html.contains(expected) && !html.contains(absent), "{markdown}\n{html}");
    }
}

#[test]
fn a_link_lands_on_its_heading_or_block_however_far_down() {
    let sandbox = Sandbox::new();
    let filler = "Some words that fill a line of a very long note.\n\n".repeat(6000);
    let text = format!(
        "---\ntags: a\n---\n# Settings\n\n## Sync\n\n### Account\n\n## General\n\n### Account\n\nA block. ^b1\n\n## Name {{#own}}\n\n{filler}## Far\n\nA zebra.\n"
    );
    sandbox.write("notes/Settings.md", text);
    let console = Console::start(&sandbox, "serve");
    let here = "<span id=\"here\" class=\"md-here\"></span>";
    let hit = console.page("/search?q=zebra");
    let hit = hit.split("&amp;").find(|part| part.starts_with("hit=")).unwrap().split('#').next().unwrap();
    for (part, landing) in [
        ("at=General%23Account", format!("<h3 id=\"h-account-1\">{here}")),
        ("at=account-1", format!("<h3 id=\"h-account-1\">{here}")),
        ("at=Account", format!("<h3 id=\"h-account\">{here}")),
        ("at=%5Eb1", format!("{here}A block.")),
        ("at=own", format!("{here}Name")),
        ("at=Name", format!("{here}Name")),
        ("at=Far", format!("{here}Far")),
        (hit, format!("{here}A zebra.")),
    ] {
        assert!(prose(&console, &format!("/show?id=notes/Settings.md&{part}")).contains(&landing), "{part}");
    }
}

#[test]
fn a_picture_is_found_by_its_name_in_any_folder_of_notes() {
    let sandbox = Sandbox::new();
    for path in [
        "notes/Attachments/icons/Logo.PNG",
        "notes/a/x.png",
        "notes/b/deep/x.png",
        "notes/files/spec.pdf",
        "notes/key.pem",
    ] {
        sandbox.write(path, path);
    }
    let console = Console::start(&sandbox, "serve");
    for (asked, found) in [
        ("image/notes/b/logo.png", "notes/Attachments/icons/Logo.PNG"),
        ("image/notes/b/deep/er/x.png", "notes/b/deep/x.png"),
        ("image/notes/b/deep/a/x.png", "notes/a/x.png"),
        ("file/notes/spec.pdf", "notes/files/spec.pdf"),
    ] {
        assert!(console.page(&format!("/{asked}")).ends_with(found), "{asked}");
    }
    assert_eq!(console.get("/file/notes/key.pem").0, 404);

    sandbox.write("Attachments/pasted.png", "pasted");
    assert_eq!(console.get("/image/notes/pasted.png").0, 404);
    sandbox.write(".obsidian/app.json", "{}");
    assert!(Console::start(&sandbox, "serve").page("/image/notes/pasted.png").ends_with("pasted"));
}

#[test]
fn a_note_shows_its_properties_and_each_backlink_once() {
    let sandbox = Sandbox::new();
    sandbox.write("notes/Hub.md", "---\nauthor: Kim <k>\nsee: [\"[[n1]]\", b]\n---\nThe **hub**.\n");
    for number in 0..74 {
        sandbox.write(&format!("notes/n{number}.md"), "[[Hub]] and [[Hub#Part]]\n");
    }
    let console = Console::start(&sandbox, "serve");
    let page = console.page("/show?id=Hub");
    assert!(
        page.contains("<dt>author</dt><dd>Kim &lt;k&gt;</dd>") && page.contains("href=\"/show?id=n1\""),
        "{page}"
    );
    assert!(page.contains("All 74"));
    assert_eq!(console.page("/show?id=Hub&all=on").matches("<dt>linked from</dt>").count(), 74);
    assert!(console.page("/search?q=hub").contains("The <mark>hub</mark>."));
    assert!(console.page("/notes?tag=nope").contains("No note matches"));
}
