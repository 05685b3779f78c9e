//! Which way a guest's packets reach its host.

use std::fmt;

use serde::{Deserialize, Serialize};

/// Which way a guest's packets reach its host. It can change during play.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
#[doc(alias = "route", alias = "path", alias = "candidate type")]
pub enum Way {
    /// To an address of the invite, or by the game's own transport.
    #[default]
    Direct,
    /// Straight there, through holes that the two ends have opened in their routers.
    Punched,
    /// Through a TURN server.
    Relayed,
}

impl fmt::Display for Way {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Direct => "direct",
            Self::Punched => "punched",
            Self::Relayed => "relayed",
        })
    }
}
