//! Calls that do the work of two commands, which keeps the tools few.

use clap::Args;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::plan::Plan;
use crate::workspace::Page;
use crate::workspace::messages::{Ack, Inbox, InboxRequest};
use crate::workspace::records::{Extent, Links, LinksRequest, Show, Shown};
use crate::workspace::tasks::PlanRequest;
use crate::{Result, Workspace};

const EXTENT: Extent = Extent { max_bytes: 24 << 10, log_limit: 20 };
const MAX_LINKS: usize = 30;

/// The arguments of an operation that has none.
#[derive(Args, Deserialize, JsonSchema)]
pub struct Nothing {}

#[derive(Args, Deserialize, JsonSchema)]
pub struct ShowWithLinks {
    #[command(flatten)]
    #[serde(flatten)]
    show: Show,
    #[arg(skip)]
    #[serde(default)]
    links: bool,
}

#[derive(Serialize)]
pub struct ShownWithLinks {
    #[serde(flatten)]
    shown: Shown,
    #[serde(skip_serializing_if = "Option::is_none")]
    links: Option<Links>,
}

impl ShowWithLinks {
    pub fn run(&self, workspace: &Workspace) -> Result<ShownWithLinks> {
        let reader = workspace.read();
        let shown = self.show.run(&reader, EXTENT)?;
        let request = LinksRequest { id: shown.record.path.clone(), depth: 1 };
        let links = if self.links { Some(request.run(&reader, Page::first(MAX_LINKS))?) } else { None };
        Ok(ShownWithLinks { shown, links })
    }
}

#[derive(Args, Deserialize, JsonSchema)]
pub struct PlanOrVerdict {
    #[arg(skip)]
    validate: Option<Vec<String>>,
    #[command(flatten)]
    #[serde(flatten)]
    request: PlanRequest,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct PagedPlan {
    #[serde(flatten)]
    plan: Plan,
    valid: bool,
    excluded_total: usize,
    violations_total: usize,
}

impl PlanOrVerdict {
    pub fn run(&self, workspace: &Workspace, page: Page) -> Result<PagedPlan> {
        let (planning, workers) = (self.request.planning(&workspace.read())?, self.request.workers());
        let (mut plan, valid) = match &self.validate {
            Some(order) => planning.validate(order, workers)?,
            None => (planning.plan(workers)?, true),
        };
        let (excluded_total, violations_total) = (plan.excluded_tasks.len(), plan.violations.len());
        plan.ordered_tasks = page.of(plan.ordered_tasks).collect();
        plan.excluded_tasks = page.of(plan.excluded_tasks).collect();
        plan.violations = page.of(plan.violations).collect();
        Ok(PagedPlan { plan, valid, excluded_total, violations_total })
    }
}

#[derive(Args, Deserialize, JsonSchema)]
pub struct InboxAfterAck {
    #[arg(skip)]
    #[serde(flatten)]
    handled: Ack,
}

impl InboxAfterAck {
    pub fn run(&self, workspace: &Workspace, page: Page) -> Result<Inbox> {
        if !self.handled.ack.is_empty() {
            self.handled.run(workspace)?;
        }
        InboxRequest::default().receive(&workspace.read(), page)
    }
}
