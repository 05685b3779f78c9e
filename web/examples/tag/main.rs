//! A whole game with its guests in browsers: runners on a field, who tag each other.
//!
//! ```sh
//! .ci/web tag                                  # builds target/web/tag.html
//! cargo run -p backswing-web --example tag     # hosts, and prints the link to open
//! ```
//!
//! There are three parts. `rules` is built for both ends, `main` is the host, and `guest` is built
//! for WebAssembly, where `main.js` gives it keys and draws.

#[cfg(target_family = "wasm")]
mod guest;
mod rules;

#[cfg(not(target_family = "wasm"))]
fn main() -> Result<(), Box<dyn std::error::Error>> {
    // Only this machine can reach it, unless you add `listen`.
    let host = backswing_host::HostThread::builder(rules::Tag)
        .web(true)
        .spawn()?;
    let invite = host.web_invite().ok_or("this host admits no browsers")?;
    let page = std::path::absolute("target/web/tag.html")?;
    println!("Open this in two windows. Enter stops the host.");
    println!("file://{}#{invite}", page.display());

    std::io::stdin().read_line(&mut String::new())?;
    host.stop()?;
    Ok(())
}

/// In a browser, the page's script is in charge.
#[cfg(target_family = "wasm")]
fn main() {}
