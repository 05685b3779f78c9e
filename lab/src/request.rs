//! What the page asks for, and making it.

use anyhow::Context;
use serde::Deserialize;

use crate::opened::{Clip, OpenedRun};
use crate::replay::Replay;
use crate::setup::Setup;
use crate::{lessons, replay_link};

/// The replay that the page wants.
#[derive(Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum Request {
    /// A lesson.
    Lesson {
        /// A replay link. Without one, it is the opening run.
        link: Option<String>,
        /// Settings to change or dials to move, in order.
        #[serde(default)]
        changes: Vec<(String, String)>,
    },
    /// Some seconds of the opened run.
    Clip(Clip),
}

impl Request {
    /// Makes the replay.
    pub fn replay(self, opened: Option<&OpenedRun>) -> anyhow::Result<Replay> {
        match self {
            Self::Lesson { link, changes } => lessons::replay(&setup(link, &changes)?),
            Self::Clip(clip) => opened
                .context("no run is open; start the lab with --open DIR")?
                .replay(&clip),
        }
    }

    /// Makes only the first run of the replay, or only the second if it has one.
    #[cfg(target_family = "wasm")]
    pub(crate) fn half(
        self,
        opened: Option<&OpenedRun>,
        is_rival: bool,
    ) -> anyhow::Result<Option<Replay>> {
        match self {
            Self::Lesson { link, changes } if is_rival => {
                let rival = setup(link, &changes)?.rival();
                rival.as_ref().map(lessons::run).transpose()
            }
            Self::Lesson { link, changes } => lessons::own_run(&setup(link, &changes)?).map(Some),
            Self::Clip(_) if is_rival => Ok(None),
            clip => clip.replay(opened).map(Some),
        }
    }
}

fn setup(link: Option<String>, changes: &[(String, String)]) -> anyhow::Result<Setup> {
    let mut setup = match link {
        Some(link) => replay_link::read(&link)?,
        None => Setup::default(),
    };
    for (name, value) in changes {
        setup.change(name, value)?;
    }
    Ok(setup)
}
