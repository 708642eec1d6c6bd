//! `galpi serve`

use clap::Args;

use super::context::{Context, Execute};
use super::screen::{bold, dim, line, warn};
use crate::Result;
use crate::console::Console;
use crate::store::platform;

#[derive(Args)]
#[command(
    after_help = "It listens on this machine only, and serves nothing without the token in the printed address.\n\nExample:\n  galpi serve --open"
)]
pub struct Serve {
    /// The port; by default the system chooses one
    #[arg(long, value_name = "N", default_value_t = 0, hide_default_value = true)]
    port: u16,
    /// Open it in the browser
    #[arg(long)]
    open: bool,
}

impl Execute for Serve {
    fn execute(self, context: &Context) -> Result<()> {
        let console = Console::bind(context.options.clone(), self.port)?;
        context.reply(&serde_json::json!({"url": console.address()}), |screen, _| {
            line!(screen, "The console is at ", bold(console.address()), dim("  Ctrl-C stops it."))
        })?;
        if self.open
            && let Err(cause) = platform::open(console.single_use_address().as_ref())
        {
            context.aside(|screen| {
                line!(screen, warn("warning: "), format!("couldn't open a browser: {cause}"))
            });
        }
        console.run()
    }
}
