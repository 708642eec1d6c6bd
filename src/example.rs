//! The worked example. It is made by the same operations as any workspace, checks and all.

use jiff::ToSpan;

use crate::Result;
use crate::Workspace;
use crate::record::Kind;
use crate::store::SETTINGS_FILE;
use crate::workspace::Options;
use crate::workspace::checkpoints::{Done, Proof};
use crate::workspace::notes::{NewNote, NoteDetails};
use crate::workspace::tasks::{Block, Log, NewTask, Start, Ticks};

const PRICES: &str = "site/prices.csv";
#[cfg(not(windows))]
const SCRIPT: (&str, &str) =
    ("site/check-prices.sh", include_str!("../workspace-template/example/check-prices.sh"));
#[cfg(windows)]
const SCRIPT: (&str, &str) =
    ("site/check-prices.cmd", include_str!("../workspace-template/example/check-prices.cmd"));
/// As a TOML string.
const COMMAND: &str = if cfg!(windows) { r"'site\check-prices.cmd'" } else { "\"sh site/check-prices.sh\"" };
const FILES: [(&str, &str); 2] = [(PRICES, include_str!("../workspace-template/example/prices.csv")), SCRIPT];
const CHECK: &str = "prices";

fn strings(items: &[&str]) -> Vec<String> {
    items.iter().map(|item| (*item).to_owned()).collect()
}

/// Gives a remark instead if the workspace has work of its own.
pub fn add(options: &Options) -> Result<Option<String>> {
    let workspace = Workspace::open(options.clone())?;
    let index = workspace.read().index;
    if index.count(Kind::Task)? + index.count(Kind::Checkpoint)? > 0
        || FILES.iter().any(|(path, _)| workspace.layout().absolute(path).exists())
    {
        return Ok(Some("The example wasn't added, because there is work here already.".to_owned()));
    }
    let session = workspace.write()?;
    FILES.iter().try_for_each(|(path, content)| session.writer.create(path, content.as_bytes()).map(drop))?;
    let old = workspace.layout().read(SETTINGS_FILE)?;
    let mut settings = crate::record::text::Text::decode(&old);
    let check = format!("[checks]\n{CHECK} = {COMMAND}\n");
    settings.content = if settings.content.contains("[checks]\n") {
        settings.content.replacen("[checks]\n", &check, 1)
    } else {
        format!("{}\n{check}", settings.content)
    };
    session.writer.replace(SETTINGS_FILE, &old, &settings.encode())?;
    drop(session);

    // The story is told as of some hours ago, by whoever is calling.
    let now = workspace.now();
    let at = |hours_ago: i64| {
        let mut options = options.clone();
        options.environment.set("GALPI_NOW", &now.saturating_sub(hours_ago.hours()).timestamp().to_string());
        Workspace::open(options)
    };
    plan_the_work(&at(50)?)?;
    finish_the_price_list(&at(26)?)?;
    begin_the_order_form(&at(3)?, &at(1)?)?;
    Ok(None)
}

fn plan_the_work(workspace: &Workspace) -> Result<()> {
    // Someone who works alone never meets tiers, so they are given only where they are required.
    let routine = workspace.is_agent().then(|| "2".into());
    let task = |id: &str, title: &str, body: &str, estimate: &str| NewTask {
        id: Some(id.to_owned()),
        title: title.to_owned(),
        body: Some(body.to_owned()),
        estimate: Some(estimate.to_owned()),
        tier: routine.clone(),
        leverage: routine.clone(),
        ..NewTask::default()
    };
    let tasks = [
        NewTask {
            criteria: strings(&["Every item has a price in whole won"]),
            checks: strings(&[CHECK]),
            files: strings(&[PRICES]),
            ..task(
                "T-prices",
                "Publish the price list",
                "The shop's site needs one list of what is sold and at what price.",
                "1h",
            )
        },
        NewTask {
            criteria: strings(&[
                "The form lists every item from the price list",
                "The total includes the delivery fee",
                "An empty order is refused with a clear message",
            ]),
            depends_on: strings(&["T-prices"]),
            deadline: Some("+6d".to_owned()),
            importance: Some("4".into()),
            checks: strings(&[CHECK]),
            ..task(
                "T-order",
                "Take orders online",
                "Customers order by phone today, and orders get lost. Give them a form that shows the total before they pay.",
                "4h",
            )
        },
        NewTask {
            depends_on: strings(&["T-order"]),
            deadline: Some("+9d".to_owned()),
            ..task("T-launch", "Announce online orders", "Tell the regulars once the form works.", "45m")
        },
        task("T-notice", "배송 안내문 작성", "배송 지역과 마감 시간을 한 쪽으로 정리한다.", "30m"),
        task("T-cards", "Accept card payments", "Bank transfer is the only way to pay so far.", "3h"),
    ];
    for task in tasks {
        task.run(workspace)?;
    }
    let reason = "the payment provider hasn't approved the account yet";
    Block { id: "T-cards".into(), text: reason.into(), ids: Vec::new() }.run(workspace).map(drop)
}

fn start_and_tick(workspace: &Workspace, id: &str, learned: &str) -> Result<()> {
    Start { id: id.into(), take: false, ids: Vec::new() }.run(workspace)?;
    Log { id: id.into(), text: learned.into(), handoff: false, ids: Vec::new() }.run(workspace)?;
    Ticks { id: id.into(), numbers: vec![1], ids: Vec::new() }.tick(workspace).map(drop)
}

fn finish_the_price_list(workspace: &Workspace) -> Result<()> {
    let learned = "The old spreadsheet had prices like 4.5 for 4,500 won. Converted them all.";
    start_and_tick(workspace, "T-prices", learned)?;
    let body = "Store 4500, never 4.5 or \"4,500\". Decimals once made a total 1 won short of the receipt.";
    let note = NewNote {
        personal: false,
        title: "Prices are whole won, tax included".into(),
        body: Some(body.into()),
        origin: Some("T-prices".into()),
        details: NoteDetails {
            id: Some("N-won".into()),
            kind: Some("rule".into()),
            pinned: true,
            files: strings(&[PRICES]),
            ..NoteDetails::default()
        },
    };
    note.run(workspace)?;
    let mut proof = Proof { message: Some("The price list is published".into()), ..Proof::default() };
    if workspace.is_agent() {
        proof.declared.provenance = Some("N-won".into());
        proof.declared.impact = Some("2".into());
    }
    Done { ids: strings(&["T-prices"]), proof, ..Done::default() }.run(workspace).map(drop)
}

fn begin_the_order_form(earlier: &Workspace, later: &Workspace) -> Result<()> {
    let learned = "The form reads site/prices.csv directly, so there is no second list to keep in step.";
    start_and_tick(earlier, "T-order", learned)?;
    let body = "Delivery costs 3,000 won, and is free from 30,000 won. 할인 전 금액을 기준으로 한다. \
                See [[N-won]] for how amounts are stored.";
    let note = NewNote {
        personal: false,
        title: "배송비는 3,000원, 30,000원 이상은 무료".into(),
        body: Some(body.into()),
        origin: None,
        details: NoteDetails {
            id: Some("N-delivery".into()),
            kind: Some("decision".into()),
            applies_to: strings(&["T-order", "T-notice"]),
            ..NoteDetails::default()
        },
    };
    note.run(later)?;
    let handoff = "The total is right without delivery. Add the fee next, and try 29,999 and 30,000 won.";
    Log { id: "T-order".into(), text: handoff.into(), handoff: true, ids: Vec::new() }.run(later).map(drop)
}
