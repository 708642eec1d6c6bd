//! `galpi completions` and `man`

use std::path::PathBuf;

use clap::Args;

use super::context::{Context, Execute};
use crate::{Error, Result};

#[derive(Args)]
#[command(after_help = "Examples:
  galpi completions bash > ~/.local/share/bash-completion/completions/galpi
  galpi completions zsh > ~/.zfunc/_galpi
  galpi completions fish > ~/.config/fish/completions/galpi.fish")]
pub struct Completions {
    /// The shell
    shell: clap_complete::Shell,
}

impl Execute for Completions {
    fn execute(self, _: &Context) -> Result<()> {
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut super::definition(), "galpi", &mut script);
        Context::print(&script)
    }
}

#[derive(Args)]
#[command(after_help = "Examples:\n  galpi man | man -l -\n  galpi man --to ~/.local/share/man/man1")]
pub struct Man {
    /// Write a page for every command into this folder
    #[arg(long, value_name = "DIR")]
    to: Option<PathBuf>,
}

impl Execute for Man {
    fn execute(self, _: &Context) -> Result<()> {
        let mut page = Vec::new();
        let written = match &self.to {
            Some(folder) => std::fs::create_dir_all(folder)
                .and_then(|()| clap_mangen::generate_to(super::definition(), folder)),
            None => clap_mangen::Man::new(super::definition()).render(&mut page),
        };
        written.map_err(|cause| Error::io("write the manual", &cause))?;
        Context::print(&page)
    }
}
