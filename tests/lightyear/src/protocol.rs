//! What the host and its guests agree on.

use std::time::Duration;

use backswing_shared::Pos;
use bevy::ecs::entity::MapEntities;
use bevy::prelude::*;
use bevy::state::app::StatesPlugin;
use lightyear::prelude::input::InputConfig;
use lightyear::prelude::input::native::InputPlugin;
use lightyear::prelude::*;
use serde::{Deserialize, Serialize};

pub const TICK: Duration = Duration::from_nanos(1_000_000_000 / 60);
pub const SEND_EVERY: Duration = TICK.saturating_mul(2);

/// In eighths of a pixel. It wraps round in a large field, where a guest could work out the rest.
#[derive(Component, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Position(u16, u16);

impl From<Pos> for Position {
    fn from(pos: Pos) -> Self {
        Self(pos.x as u16, pos.y as u16)
    }
}

/// Which way a player runs: -1, 0 or 1.
#[derive(Clone, Debug, Default, PartialEq, Reflect, Serialize, Deserialize)]
pub struct Strafe(pub i8);

impl MapEntities for Strafe {
    fn map_entities<M: EntityMapper>(&mut self, _mapper: &mut M) {}
}

/// An app with no window, and with the plugins of one `end`.
pub fn app(end: impl PluginGroup) -> App {
    let mut app = App::new();
    app.add_plugins((MinimalPlugins, StatesPlugin))
        .add_plugins(end);
    let config = InputConfig {
        send_interval: SEND_EVERY,
        packet_redundancy: 3,
        ..default()
    };
    app.add_plugins(InputPlugin::<Strafe> { config });
    app.component::<Position>().replicate();
    app
}

pub fn compress(link: On<Add, Transport>, mut transports: Query<&mut Transport>) {
    if let Ok(mut transport) = transports.get_mut(link.entity) {
        transport.set_compression(CompressionConfig::LZ4);
    }
}
