//! How long a run lasts, and where its files go.

use std::path::{Path, PathBuf};
use std::time::Duration;

use backswing_shared::parse_duration;
use clap::Args;

use super::arguments::{Arguments, flag, path_flag, switch};
use super::run_folder;
use crate::process::terminal::WrongCall;

/// How long to run, and what to write.
#[derive(Args, Clone, Default)]
pub(crate) struct OutputFlags {
    /// Stop after this long, such as 90s or 2h
    #[arg(long, value_name = "T", value_parser = parse_duration)]
    pub duration: Option<Duration>,
    /// The folder for the run's files; the processes of one match may share it
    #[arg(long, value_name = "DIR")]
    pub out: Option<PathBuf>,
    /// Also write every frame
    #[arg(long)]
    pub frames: bool,
}

impl OutputFlags {
    /// `--out`, or else a new folder under `runs/`. A host always has one.
    pub fn run_folder(&self) -> anyhow::Result<PathBuf> {
        match &self.out {
            Some(folder) => Ok(folder.clone()),
            None => self.new_folder_inside(),
        }
    }

    /// A new folder under `--out`, or else under `runs/`.
    pub fn new_folder_inside(&self) -> anyhow::Result<PathBuf> {
        run_folder::create(self.out.as_deref().unwrap_or(Path::new("runs")))
    }

    /// A guest writes only where it is told to.
    pub fn guest_folder(&self) -> Result<Option<&Path>, WrongCall> {
        match &self.out {
            None if self.frames => Err(WrongCall(
                "--frames needs --out DIR, to say where they go".to_owned(),
            )),
            folder => Ok(folder.as_deref()),
        }
    }

    pub fn arguments(&self) -> Arguments {
        let duration = self
            .duration
            .map(|duration| format!("{}s", duration.as_secs_f64()));
        let mut arguments = flag("duration", duration);
        arguments.extend(path_flag("out", self.out.as_deref()));
        arguments.extend(switch("frames", self.frames));
        arguments
    }
}
