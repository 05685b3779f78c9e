//! The scenes: what is in the room, and where players start.

pub(crate) mod drills;
pub(crate) mod field;
pub(crate) mod swarm;
pub(crate) mod waves;

use std::fmt;
use std::str::FromStr;

use backswing_shared::{Pos, Rect};
use serde::{Deserialize, Serialize};

use self::field::{Field, MAX_FIELD};
use crate::FLOOR;
use crate::dungeon::{FLOORS, Map, TILE, Tile};

/// The largest swarm. It leaves room in a snapshot for the players.
const MAX_SWARM: u16 = 3000;

/// What a host runs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Scene {
    /// Ever larger waves of creatures.
    #[default]
    Waves,
    /// One training dummy that patrols.
    Dummy,
    /// One that stands still.
    Post,
    /// So many harmless creatures that turn without warning.
    Swarm(u16),
    /// A bolt along the players' row, every 2.8 s. Players move only up and down.
    Dodge,
    /// Players shoot each other, with one wall for cover.
    Duel,
    /// A floor of the dungeon, from 1. A match starts on the one that it is given.
    Dungeon(u8),
    /// A swarm on a map of many screens.
    Field(Field),
}

impl Scene {
    /// Where the player in this seat, from zero, starts.
    pub fn spawn(self, seat: u8) -> Pos {
        if let Some(map) = Map::of(self) {
            return map.entrance(0, seat);
        }
        let seat = i32::from(seat);
        match self {
            Self::Field(field) => field.spawn(seat as u8),
            Self::Dodge => Pos::px(320 - seat % 4 * 72, drills::DODGE_ROW),
            Self::Duel => Pos::px(
                if seat % 2 == 0 { 240 } else { 1000 },
                300 - seat / 2 % 5 * 48,
            ),
            _ => Pos::px(
                480 - seat / 5 % 8 * 48,
                [360, 312, 408, 264, 456][seat as usize % 5],
            ),
        }
    }

    /// What the outer walls enclose.
    pub fn bounds(self) -> Rect {
        match self {
            Self::Dungeon(depth) => {
                let (width, height) = Map::at(depth).size();
                Rect::new(Pos::ZERO, Pos::new(width * TILE, height * TILE))
            }
            Self::Field(field) => field.bounds(),
            _ => FLOOR,
        }
    }

    /// Which floor of the dungeon it is, if it is one.
    pub fn depth(self) -> Option<u8> {
        match self {
            Self::Dungeon(depth) => Some(depth),
            _ => None,
        }
    }

    /// Whether it is larger than one screen, so that the camera follows the player.
    pub fn is_large(self) -> bool {
        self.bounds() != FLOOR
    }

    pub(crate) fn pillars(self) -> Vec<Rect> {
        let pillar = |(x, y)| Rect::new(Pos::px(x, y), Pos::px(x + 64, y + 64));
        match self {
            Self::Swarm(_) | Self::Field(_) | Self::Dodge => Vec::new(),
            Self::Dungeon(depth) => Map::at(depth).boxes(Tile::is_wall),
            // Half a metre down from its start, the second player is hidden from the first.
            Self::Duel => vec![Rect::new(Pos::px(928, 338), Pos::px(960, 578))],
            _ => [(288, 176), (928, 176), (288, 496), (928, 496)]
                .map(pillar)
                .into(),
        }
    }
}

/// Text that names no scene.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum SceneError {
    /// No scene has this name.
    #[error("{0:?} is not one of dungeon, waves, dummy, post, swarm:N, field:N, dodge, duel")]
    Unknown(String),
    /// The size of a swarm is missing or out of range.
    #[error("{0:?} needs a number of creatures from 0 to {MAX_SWARM}, as in swarm:32")]
    SwarmSize(String),
    /// The dungeon has no such floor.
    #[error("{0:?} needs a floor from 1 to {FLOORS}, as in dungeon:2")]
    Depth(String),
    /// The size of a field is missing or out of range.
    #[error(
        "{0:?} needs a number of creatures from 0 to {MAX_FIELD}, as in field:20000 or field:20000/still"
    )]
    FieldSize(String),
}

impl FromStr for Scene {
    type Err = SceneError;

    fn from_str(text: &str) -> Result<Self, SceneError> {
        if let Some(rest) = text.strip_prefix("field") {
            let field = Field::parse(rest).map(Self::Field);
            return field.ok_or_else(|| SceneError::FieldSize(text.to_owned()));
        }
        if let Some(size) = text.strip_prefix("swarm") {
            let size = size
                .strip_prefix(':')
                .and_then(|size| size.parse().ok())
                .filter(|&size| size <= MAX_SWARM);
            return size
                .map(Self::Swarm)
                .ok_or_else(|| SceneError::SwarmSize(text.to_owned()));
        }
        if let Some(depth) = text.strip_prefix("dungeon:") {
            let depth = depth
                .parse()
                .ok()
                .filter(|depth| (1..=FLOORS).contains(depth));
            return depth
                .map(Self::Dungeon)
                .ok_or_else(|| SceneError::Depth(text.to_owned()));
        }
        [
            Self::Dungeon(1),
            Self::Waves,
            Self::Dummy,
            Self::Post,
            Self::Dodge,
            Self::Duel,
        ]
        .into_iter()
        .find(|scene| scene.to_string() == text)
        .ok_or_else(|| SceneError::Unknown(text.to_owned()))
    }
}

impl fmt::Display for Scene {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Waves => f.write_str("waves"),
            Self::Dummy => f.write_str("dummy"),
            Self::Post => f.write_str("post"),
            Self::Swarm(size) => write!(f, "swarm:{size}"),
            Self::Field(field) => field.fmt(f),
            Self::Dodge => f.write_str("dodge"),
            Self::Duel => f.write_str("duel"),
            Self::Dungeon(1) => f.write_str("dungeon"),
            Self::Dungeon(depth) => write!(f, "dungeon:{depth}"),
        }
    }
}
