use std::time::{Duration, SystemTime};

use backswing_host::{HostThread, TurnOptions};
use backswing_shared::{Game, TurnCredentials};

/// In your service. The server's `user-quota` goes by the account's name.
fn issue(secret: &[u8], account: &str) -> TurnCredentials {
    let expires = SystemTime::now() + Duration::from_secs(6 * 3600);
    TurnCredentials::from_secret(secret, account, expires)
}

/// In the game, with the username and the password that your service sent.
fn host<G: Game>(
    game: G,
    username: String,
    password: String,
) -> Result<HostThread<G>, Box<dyn std::error::Error>> {
    let credentials = TurnCredentials::new(username, password)?;
    let turn = TurnOptions::with_credentials("turn.example.org:3478".parse()?, credentials);

    let host = HostThread::builder(game)
        .listen("0.0.0.0:0".parse()?) // So that neighbours can come directly.
        .turn(turn)
        .spawn()?; // It waits for the server's answer.
    if let Some(turn) = host.turn() {
        println!("From anywhere, join with {}", turn.invite()?);
    }
    Ok(host)
}
