//! A guest, which runs from side to side.

use std::net::{Ipv4Addr, SocketAddr};
use std::time::Duration;

use backswing_arena::Scene;
use bevy::prelude::*;
use lightyear::prelude::client::input::InputSystems;
use lightyear::prelude::client::*;
use lightyear::prelude::input::native::{ActionState, InputMarker};
use lightyear::prelude::*;

use crate::protocol::{self, Position, Strafe, TICK};

/// In a room, and in a field.
const TURN_EVERY_SECONDS: [u64; 2] = [2, 8];

#[derive(Resource)]
struct TurnEvery(u64);

/// A guest whose player stands still for this long isn't playing, and would spoil the figures.
const PATIENCE: Duration = Duration::from_secs(8);

pub fn app(host: SocketAddr, scene: Scene, number: u16) -> App {
    let mut app = protocol::app(ClientPlugins {
        tick_duration: TICK,
    });
    app.insert_resource(TurnEvery(TURN_EVERY_SECONDS[usize::from(scene.is_large())]))
        .add_observer(take_control)
        .add_systems(
            FixedPreUpdate,
            steer.in_set(InputSystems::WriteClientInputs),
        )
        .add_systems(Update, check_moving)
        .add_systems(Startup, move |mut commands: Commands| -> Result {
            let token = Authentication::Manual {
                server_addr: host,
                client_id: number.into(),
                private_key: [0; 32],
                protocol_id: 0,
            };
            let client = NetcodeClient::new(token, NetcodeConfig::default())?;
            let addresses = (LocalAddr((Ipv4Addr::LOCALHOST, 0).into()), PeerAddr(host));
            let entity = commands
                .spawn((client, addresses, UdpIo::default(), ReplicationReceiver))
                .id();
            commands.trigger(Connect { entity });
            Ok(())
        });
    app
}

fn take_control(player: On<Add, Controlled>, mut commands: Commands) {
    commands
        .entity(player.entity)
        .insert(InputMarker::<Strafe>::default());
}

fn steer(
    time: Res<Time>,
    turn_every: Res<TurnEvery>,
    mut input: Single<&mut ActionState<Strafe>, With<InputMarker<Strafe>>>,
) {
    input.0 = Strafe(
        if (time.elapsed().as_secs() / turn_every.0).is_multiple_of(2) {
            1
        } else {
            -1
        },
    );
}

fn check_moving(
    time: Res<Time<Real>>,
    moved: Query<(), (With<Controlled>, Changed<Position>)>,
    mut last_moved: Local<Duration>,
    mut exit: MessageWriter<AppExit>,
) {
    if !moved.is_empty() {
        *last_moved = time.elapsed();
    } else if time.elapsed() - *last_moved > PATIENCE {
        eprintln!("a guest's inputs aren't moving its player");
        exit.write(AppExit::error());
    }
}
