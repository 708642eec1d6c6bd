//! The worked example. It is made by the same operations as any workspace, checks and all.

use jiff::ToSpan;

use super::{CheckpointRequest, NewNote, NewTask, Options, Selection, StageRequest, Transition, Workspace};
use crate::Result;
use crate::record::Kind;
use crate::store::SETTINGS_FILE;

const PRICES: &str = "site/prices.csv";
const FILES: [(&str, &str); 2] = [
    (PRICES, include_str!("../../workspace-template/example/prices.csv")),
    ("site/check-prices.sh", include_str!("../../workspace-template/example/check-prices.sh")),
];
const CHECK: &str = "prices";

fn strings(items: &[&str]) -> Vec<String> {
    items.iter().map(|item| (*item).to_owned()).collect()
}

/// Gives a remark instead if the workspace has work of its own.
pub(super) fn build(options: &Options) -> Result<Option<String>> {
    let workspace = Workspace::open(options.clone())?;
    if workspace.index.count(Kind::Task)? + workspace.index.count(Kind::Checkpoint)? > 0
        || FILES.iter().any(|(path, _)| workspace.layout.absolute(path).exists())
    {
        return Ok(Some("The example wasn't added, because there is work here already.".to_owned()));
    }
    let session = workspace.write()?;
    FILES.iter().try_for_each(|(path, content)| session.writer.create(path, content.as_bytes()).map(drop))?;
    let old = workspace.layout.read(SETTINGS_FILE)?;
    let mut settings = crate::record::text::Text::decode(&old);
    let check = format!("[checks]\n{CHECK} = \"sh site/check-prices.sh\"\n");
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
    let routine = workspace.is_agent().then(|| "2".to_owned());
    let task = |id: &str, title: &str, body: &str, estimate: &str| NewTask {
        id: Some(id.to_owned()),
        title: title.to_owned(),
        body: body.to_owned(),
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
            importance: Some("4".to_owned()),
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
    tasks.iter().try_for_each(|task| workspace.add_task(task).map(drop))?;
    workspace
        .transition(
            "T-cards",
            &Transition::Block { reason: "the payment provider hasn't approved the account yet".to_owned() },
        )
        .map(drop)
}

fn finish_the_price_list(workspace: &Workspace) -> Result<()> {
    workspace.transition("T-prices", &Transition::Start { take: false })?;
    workspace.log(
        "T-prices",
        "The old spreadsheet had prices like 4.5 for 4,500 won. Converted them all.",
        false,
    )?;
    workspace.add_note(&NewNote {
        id: Some("N-won".to_owned()),
        title: "Prices are whole won, tax included".to_owned(),
        body: "Store 4500, never 4.5 or \"4,500\". Decimals once made a total 1 won short of the receipt."
            .to_owned(),
        kind: Some("rule".to_owned()),
        pinned: true,
        origin: Some("T-prices".to_owned()),
        files: strings(&[PRICES]),
        ..NewNote::default()
    })?;
    workspace.tick("T-prices", &[1], true)?;
    workspace
        .checkpoint(&CheckpointRequest {
            selection: Selection::Finish(strings(&["T-prices"])),
            message: Some("The price list is published".to_owned()),
            stage: if workspace.is_agent() {
                StageRequest {
                    provenance: Some("N-won".to_owned()),
                    impact: Some("2".to_owned()),
                    ..StageRequest::default()
                }
            } else {
                StageRequest::default()
            },
            ..CheckpointRequest::default()
        })
        .map(drop)
}

fn begin_the_order_form(earlier: &Workspace, later: &Workspace) -> Result<()> {
    earlier.transition("T-order", &Transition::Start { take: false })?;
    earlier.log(
        "T-order",
        "The form reads site/prices.csv directly, so there is no second list to keep in step.",
        false,
    )?;
    earlier.tick("T-order", &[1], true)?;
    later.add_note(&NewNote {
        id: Some("N-delivery".to_owned()),
        title: "배송비는 3,000원, 30,000원 이상은 무료".to_owned(),
        body: "Delivery costs 3,000 won, and is free from 30,000 won. 할인 전 금액을 기준으로 한다. See [[N-won]] for how amounts are stored.".to_owned(),
        kind: Some("decision".to_owned()),
        applies_to: strings(&["T-order", "T-notice"]),
        ..NewNote::default()
    })?;
    later
        .log(
            "T-order",
            "The total is right without delivery. Add the fee next, and try 29,999 and 30,000 won.",
            true,
        )
        .map(drop)
}
