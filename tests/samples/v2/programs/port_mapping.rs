use backswing_host::{HostThread, MappingOptions};
use backswing_shared::Game;

fn host<G: Game>(game: G) -> Result<HostThread<G>, Box<dyn std::error::Error>> {
    let mut builder = HostThread::builder(game).listen("[::]:47600".parse()?);
    let public = builder.map_port(MappingOptions::default());
    let host = builder.spawn()?;
    match public {
        Ok(address) => println!("Friends join with {}", host.invite().at(address)),
        Err(error) => println!("Only this network can join: {error}"),
    }
    Ok(host)
}
