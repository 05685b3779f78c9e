//! The host. Its creatures are moved by the arena's own code, so their paths are the same.

use std::net::SocketAddr;

use backswing_arena::{Angle, Arena, Input, Player, Scene, Walk};
use backswing_shared::{Game, Id, Step, StepContext, Tick, View};
use bevy::prelude::*;
use lightyear::prelude::input::native::ActionState;
use lightyear::prelude::server::*;
use lightyear::prelude::*;

use crate::protocol::{self, Position, SEND_EVERY, Strafe, TICK};
use crate::sight::{self, Place, Seen};

#[derive(Resource)]
struct Swarm {
    arena: Arena,
    world: backswing_shared::World<Arena>,
    /// In the order of the world's entities.
    creatures: Vec<Entity>,
    seats: u8,
}

#[derive(Component)]
struct Body(Player);

pub fn app(address: SocketAddr, scene: Scene) -> App {
    let arena = Arena::new(scene, 1);
    let world = backswing_shared::World::new(arena.level());
    let mut app = protocol::app(ServerPlugins {
        tick_duration: TICK,
    });
    if scene.is_large() {
        app.add_systems(FixedPostUpdate, sight::update);
    }
    app.insert_resource(ReplicationMetadata::new(SEND_EVERY))
        .insert_resource(Swarm {
            arena,
            world,
            creatures: Vec::new(),
            seats: 0,
        })
        .add_observer(open_link)
        .add_observer(seat_player)
        .add_systems(FixedUpdate, (move_creatures, move_players))
        .add_systems(Startup, move |mut commands: Commands| {
            // Guests come through a relay, so their tokens name its address.
            let server = NetcodeServer::new(NetcodeConfig {
                server_addr_check: false,
                ..default()
            });
            let entity = commands
                .spawn((server, LocalAddr(address), ServerUdpIo::default()))
                .id();
            commands.trigger(Start { entity });
        });
    app
}

fn open_link(link: On<Add, LinkOf>, mut commands: Commands) {
    commands.entity(link.entity).insert(ReplicationSender);
}

fn seat_player(guest: On<Add, Connected>, mut swarm: ResMut<Swarm>, mut commands: Commands) {
    let Swarm {
        arena,
        world,
        seats,
        ..
    } = &mut *swarm;
    let mut player = arena.join(world, Id::default());
    player.pos = world.level().scene.spawn(*seats);
    *seats = seats.wrapping_add(1);
    commands.spawn((
        Place(player.pos),
        Seen::default(),
        Position::from(player.pos),
        Body(player),
        Replicate::to_clients(NetworkTarget::All),
        ControlledBy {
            owner: guest.entity,
            lifetime: default(),
        },
    ));
}

fn move_creatures(
    mut swarm: ResMut<Swarm>,
    mut positions: Query<(&mut Position, &mut Place)>,
    mut commands: Commands,
) {
    let Swarm {
        arena,
        world,
        creatures,
        ..
    } = &mut *swarm;
    arena.tick(world);
    for (index, creature) in world.entities().enumerate() {
        let now = Position::from(creature.pos);
        match creatures
            .get(index)
            .and_then(|&entity| positions.get_mut(entity).ok())
        {
            Some((mut position, mut place)) => {
                position.set_if_neq(now);
                place.0 = creature.pos;
            }
            None => creatures.push(
                commands
                    .spawn((
                        now,
                        Place(creature.pos),
                        Replicate::to_clients(NetworkTarget::All),
                    ))
                    .id(),
            ),
        }
    }
}

fn move_players(
    swarm: Res<Swarm>,
    mut players: Query<(&mut Body, &mut Position, &mut Place, &ActionState<Strafe>)>,
) {
    let nobody = View::of(Tick(0), []);
    let context = StepContext::new(&**swarm.world.level(), &nobody, Step(0));
    for (mut body, mut position, mut place, ActionState(Strafe(way))) in &mut players {
        let input = Input {
            walk: Walk::new((*way).into(), 0),
            aim: Angle::RIGHT,
            ..default()
        };
        Arena::step_in_view(&context, &mut body.0, &input);
        place.0 = body.0.pos;
        position.set_if_neq(body.0.pos.into());
    }
}
