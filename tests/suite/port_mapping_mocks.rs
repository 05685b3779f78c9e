//! Port mapping against routers that answer oddly, or with garbage. Each test runs in a network
//! namespace, where it plays the router, and the real host runs in a second one behind it.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{Ipv4Addr, SocketAddr, TcpListener, TcpStream, UdpSocket};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use backswing_arena::Arena;
use backswing_host::{HostThread, MappingOptions, MappingProtocol, PortMapping};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

use crate::namespace::{Namespace, role};
use crate::process::{HOST, Sandbox, wait_until};

const ROUTER_IP: Ipv4Addr = Ipv4Addr::new(192, 168, 1, 1);
const PUBLIC_IP: [u8; 4] = [203, 0, 113, 9];
const POLL_EVERY: Duration = Duration::from_millis(5);
/// About twice what a host takes anyway.
const MOST_MEMORY_KB: u64 = 40_000;

/// The host's machine, whose router is the test itself.
struct Home<'a> {
    machine: Namespace<'a>,
}

fn at_home(test: impl FnOnce(&Home)) {
    let here = Sandbox::new();
    if role().is_none() {
        let router = Namespace::new(&here, "router");
        let output = router.start_this_test("router").finish().ok();
        assert!(output.contains(" 1 passed"), "{output}");
        return print!("{output}");
    }
    let machine = Namespace::new(&here, "host");
    let cable = format!("type veth peer name wire netns {}", machine.name);
    here.run("ip", &format!("link add name lan up {cable}"))
        .ok();
    here.run("ip", &format!("address add {ROUTER_IP}/24 dev lan"))
        .ok();
    machine.ip("link set wire up");
    machine.ip("address add 192.168.1.2/24 dev wire");
    machine.ip(&format!("route add default via {ROUTER_IP}"));
    test(&Home { machine });
}

impl Home<'_> {
    /// The host says briefly why it has no port, stays small, and goes on for its own network.
    #[track_caller]
    fn fails(&self, router: MockRouter, naming: &str) {
        let host = self.machine.start(HOST, "--scene post --map-port");
        wait_until("the host is ready", || host.stdout().contains("Hit log"));
        let status = std::fs::read_to_string(format!("/proc/{}/status", host.child.id())).unwrap();
        let (_, peak) = status.split_once("VmHWM:").unwrap();
        let peak_kb: u64 = peak.split_whitespace().next().unwrap().parse().unwrap();
        host.signal("TERM");
        let host = host.finish();
        drop(router);

        println!("{peak_kb} kB at most, for {naming:?}");
        assert!(peak_kb < MOST_MEMORY_KB);
        let said = &host.stderr;
        assert!(said.contains(naming), "{said}");
        assert!(said.len() < 800 && !said.contains('\x1b'), "{said:?}");
        let invites = host.ok();
        assert!(invites.contains("//192.168.1.2:") && !invites.contains("the internet"));
    }
}

#[derive(Default)]
struct MockRouter {
    is_stopped: Arc<AtomicBool>,
    threads: Vec<JoinHandle<()>>,
}

impl MockRouter {
    fn repeat(mut self, mut turn: impl FnMut() + Send + 'static) -> Self {
        let is_stopped = self.is_stopped.clone();
        self.threads.push(thread::spawn(move || {
            while !is_stopped.load(Ordering::Relaxed) {
                turn();
            }
        }));
        self
    }

    fn udp(
        self,
        port: u16,
        mut answers: impl FnMut(&[u8]) -> Vec<Vec<u8>> + Send + 'static,
    ) -> Self {
        let socket = UdpSocket::bind((ROUTER_IP, port)).unwrap();
        socket.set_read_timeout(Some(POLL_EVERY)).unwrap();
        self.repeat(move || {
            let mut question = [0; 2048];
            if let Ok((length, from)) = socket.recv_from(&mut question) {
                for answer in answers(&question[..length]) {
                    socket.send_to(&answer, from).unwrap();
                }
            }
        })
    }

    fn found_at(self, location: String) -> Self {
        let answer = format!("HTTP/1.1 200 OK\r\nLocation: {location}\r\n\r\n");
        self.udp(1900, move |_| vec![answer.clone().into()])
    }

    /// `serve` is given each whole request.
    fn upnp(self, mut serve: impl FnMut(&str, &mut TcpStream) + Send + 'static) -> Self {
        let listener = TcpListener::bind((ROUTER_IP, 0)).unwrap();
        listener.set_nonblocking(true).unwrap();
        let location = format!("http://{}/root.xml", listener.local_addr().unwrap());
        self.found_at(location)
            .repeat(move || match listener.accept() {
                Ok((mut stream, _)) => serve(&read_request(&stream), &mut stream),
                Err(_) => thread::sleep(POLL_EVERY),
            })
    }
}

impl Drop for MockRouter {
    fn drop(&mut self) {
        self.is_stopped.store(true, Ordering::Relaxed);
        for thread in self.threads.drain(..) {
            thread.join().ok();
        }
    }
}

fn read_request(stream: &TcpStream) -> String {
    let mut reader = BufReader::new(stream);
    let mut request = String::new();
    while reader.read_line(&mut request).unwrap() > "\r\n".len() {}
    let head = request.to_lowercase();
    let length = head
        .lines()
        .find_map(|line| line.strip_prefix("content-length: ")?.parse().ok());
    let mut body = reader.take(length.unwrap_or(0));
    body.read_to_string(&mut request).unwrap();
    request
}

fn respond(stream: &mut TcpStream, status: u16, body: &str) {
    let head = format!("HTTP/1.1 {status} X\r\nContent-Length: {}", body.len());
    write!(stream, "{head}\r\n\r\n{body}").ok();
}

fn description(control_url: &str) -> String {
    format!(
        "<root><service><serviceType>urn:schemas-upnp-org:service:WANPPPConnection:1</serviceType>\
         <controlURL>{control_url}</controlURL></service></root>"
    )
}

/// A router that is in order until it is asked to add or delete a mapping. `fault` then says why not.
fn upnp_router(
    mut fault: impl FnMut(&str) -> Option<(u16, String)> + Send + 'static,
) -> MockRouter {
    MockRouter::default().upnp(move |request, stream| {
        if request.starts_with("GET") {
            respond(stream, 200, &description("control?a=1&amp;b=2"));
        } else if !request.starts_with("POST /control?a=1&b=2 ") {
            respond(stream, 404, "");
        } else if !request.contains("\nSOAPAction: ") || !request.contains("\nContent-Length: ") {
            respond(stream, 501, "");
        } else if request.contains("GetExternalIPAddress") {
            let body = "<a><NewExternalIPAddress>203.0.113.9</NewExternalIPAddress></a>";
            respond(stream, 200, body);
        } else if let Some((code, text)) = fault(request) {
            let body = format!(
                "<a><errorCode>{code}</errorCode><errorDescription>{text}</errorDescription></a>"
            );
            respond(stream, 500, &body);
        } else if request.contains("GetSpecificPortMappingEntry") {
            let body = "<a><NewInternalPort>47600</NewInternalPort>\
                <NewInternalClient>192.168.1.2</NewInternalClient>\
                <NewLeaseDuration>1</NewLeaseDuration></a>";
            respond(stream, 200, body);
        } else {
            respond(stream, 200, "<done/>");
        }
    })
}

/// Agrees to a PCP request, with the port 5000 of `ip`.
fn pcp_answer(question: &[u8], ip: [u8; 4]) -> Vec<u8> {
    let mut answer = question.to_vec();
    answer[1] |= 0x80;
    answer[8..24].fill(0);
    answer[42..44].copy_from_slice(&5000u16.to_be_bytes());
    answer[56..60].copy_from_slice(&ip);
    answer
}

/// A PCP router, and the lifetime in each request that it has had.
fn pcp_router(ip: [u8; 4]) -> (MockRouter, Arc<Mutex<Vec<u32>>>) {
    let lifetimes = Arc::new(Mutex::new(Vec::new()));
    let heard = lifetimes.clone();
    let router = MockRouter::default().udp(5351, move |question| {
        if question.len() != 60 {
            return vec![vec![2, 0x80, 0, 1]];
        }
        let lifetime = u32::from_be_bytes(question[4..8].try_into().unwrap());
        heard.lock().unwrap().push(lifetime);
        let answer = pcp_answer(question, ip);
        // First every way to cut it short, and one for somebody else.
        let mut answers: Vec<_> = (0..60).map(|end| answer[..end].to_vec()).collect();
        answers.push(pcp_answer(question, [203, 0, 113, 66]));
        answers[60][24] ^= 1;
        answers.push(answer);
        answers
    });
    (router, lifetimes)
}

#[test]
#[ignore = "needs iproute2, and root to make network namespaces"]
fn a_host_thread_holds_its_mapping_until_it_stops_and_ignores_stray_answers() {
    at_home(|_| {
        let (_router, lifetimes) = pcp_router(PUBLIC_IP);
        let game = Arena::new("post".parse().unwrap(), 1);
        let mut builder = HostThread::builder(game).listen("0.0.0.0:0".parse().unwrap());
        let options = MappingOptions::default().router(ROUTER_IP);
        let public = builder.map_port(options).unwrap();
        assert_eq!(public, SocketAddr::from((PUBLIC_IP, 5000)));

        let host = builder.spawn().unwrap();
        let mapping = host.port_mapping().unwrap();
        assert_eq!(mapping.address(), Ok(public));
        assert_eq!(mapping.protocol(), MappingProtocol::Pcp);
        assert!(lifetimes.lock().unwrap().iter().all(|it| *it == 600));
        host.stop().unwrap();
        assert_eq!(lifetimes.lock().unwrap().last(), Some(&0));
    });
}

#[test]
#[ignore = "needs iproute2, and root to make network namespaces"]
fn a_port_on_a_shared_address_is_given_back() {
    at_home(|home| {
        let (router, lifetimes) = pcp_router([100, 64, 0, 7]);
        home.fails(router, "its own is 100.64.0.7");
        assert_eq!(lifetimes.lock().unwrap().last(), Some(&0));
    });
}

#[test]
#[ignore = "needs iproute2, and root to make network namespaces"]
fn a_flood_of_noise_by_udp_is_an_error() {
    at_home(|home| {
        let noise = |seed| {
            let mut random = Xoshiro256PlusPlus::seed_from_u64(seed);
            move |question: &[u8]| {
                let answer = |length| {
                    let mut answer = vec![0; length];
                    random.fill(&mut answer[..]);
                    // Right enough to be read further.
                    let start = [question[0], question[1] | 0x80, 0xFF, 0];
                    for (to, from) in answer.iter_mut().zip(start) {
                        *to = from;
                    }
                    answer
                };
                (0..100).chain([3000, 60_000]).map(answer).collect()
            }
        };
        let router = MockRouter::default()
            .udp(5351, noise(1))
            .udp(1900, noise(2));
        home.fails(router, "can't be used");
    });
}

#[test]
#[ignore = "needs iproute2, and root to make network namespaces"]
fn an_endless_answer_is_cut_off() {
    at_home(|home| {
        /// The kernel's buffers take several MB of it.
        const MOST_BYTES: usize = 64 << 20;
        let chunk = format!("1000\r\n{}\r\n", "x".repeat(0x1000));
        let chunked = "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n";
        for (start, repeated) in [
            ("HTTP/1.1 200 OK\r\n\r\n", "<a>".repeat(1000)),
            ("HTTP/1.1 200 OK\r\nX: ", "x".repeat(4000)),
            ("HTTP/1.1 200 OK\r\n", "X: y\r\n".repeat(1000)),
            (
                "HTTP/1.1 200 OK\r\nContent-Length: 99999999999999\r\n\r\n",
                "x".repeat(4000),
            ),
            (chunked, chunk),
            (chunked, "0".repeat(4000)),
            (&format!("{chunked}1;"), "x".repeat(4000)),
            (&format!("{chunked}0\r\n"), "x".repeat(4000)),
            ("", "\x1b[2J".repeat(1000)),
        ] {
            let sent = Arc::new(AtomicUsize::new(0));
            let (count, head) = (sent.clone(), start.to_owned());
            let router = MockRouter::default().upnp(move |_, stream| {
                stream.write_all(head.as_bytes()).ok();
                while count.fetch_add(repeated.len(), Ordering::Relaxed) < MOST_BYTES
                    && stream.write_all(repeated.as_bytes()).is_ok()
                {}
            });
            home.fails(router, "by UPnP can't be used");
            assert!(sent.load(Ordering::Relaxed) < MOST_BYTES, "{start:?}");
        }
    });
}

#[test]
#[ignore = "needs iproute2, and root to make network namespaces"]
fn an_answer_that_drips_is_given_up_on() {
    at_home(|home| {
        let router = MockRouter::default().upnp(|_, stream| {
            stream.write_all(b"HTTP/1.1 200 OK\r\n\r\n").unwrap();
            for _ in 0..2000 {
                if stream.write_all(b" ").is_err() {
                    break;
                }
                thread::sleep(Duration::from_millis(50));
            }
        });
        home.fails(router, "takes too long");
    });
}

#[test]
#[ignore = "needs iproute2, and root to make network namespaces"]
fn xml_that_is_deep_broken_or_a_bomb_is_an_error() {
    at_home(|home| {
        let mut bomb = "<!DOCTYPE a [<!ENTITY e0 \"ha\">".to_owned();
        for level in 1..40 {
            bomb += &format!("<!ENTITY e{level} \"&e{0};&e{0};\">", level - 1);
        }
        for (document, cause) in [
            (bomb + "]><a>&e39;</a>", "no service"),
            ("<a>".repeat(30_000) + &"</a>".repeat(30_000), "no service"),
            ("<a></b>".to_owned(), "not XML"),
            (description("http://[/é"), "points away"),
        ] {
            let router =
                MockRouter::default().upnp(move |_, stream| respond(stream, 200, &document));
            home.fails(router, cause);
        }
    });
}

#[test]
#[ignore = "needs iproute2, and root to make network namespaces"]
fn a_router_cannot_have_the_host_call_another_machine() {
    at_home(|home| {
        Sandbox::new()
            .run("ip", "address add 192.168.1.3/24 dev lan")
            .ok();
        let bystander = TcpListener::bind("192.168.1.3:0").unwrap();
        bystander.set_nonblocking(true).unwrap();
        let url = format!("http://{}/", bystander.local_addr().unwrap());

        home.fails(MockRouter::default().found_at(url.clone()), "points away");
        let document = description(&url);
        let router = MockRouter::default().upnp(move |_, stream| respond(stream, 200, &document));
        home.fails(router, "points away");
        let router = MockRouter::default().upnp(move |_, stream| {
            write!(stream, "HTTP/1.1 302 Found\r\nLocation: {url}\r\n\r\n").unwrap();
        });
        home.fails(router, "302");
        assert!(bystander.accept().is_err());
    });
}

#[test]
#[ignore = "needs iproute2, and root to make network namespaces"]
fn a_refusal_is_short_and_plain_whatever_the_router_says() {
    at_home(|home| {
        home.fails(
            upnp_router(|_| Some((501, "\x1b[2J".repeat(10_000)))),
            "error 501",
        );
        home.fails(
            upnp_router(|_| Some((718, "Taken".to_owned()))),
            "error 718, Taken",
        );
        home.fails(
            upnp_router(|_| Some((606, String::new()))),
            "settings don't allow it",
        );
    });
}

#[test]
#[ignore = "needs iproute2, and root to make network namespaces"]
fn a_router_that_calls_our_own_port_taken_renews_that_port_and_gets_it_back() {
    at_home(|home| {
        let calls = Arc::new(Mutex::new(Vec::new()));
        let heard = calls.clone();
        let _router = upnp_router(move |request| {
            let mut calls = heard.lock().unwrap();
            if request.contains("AddPortMapping") && calls.last() == Some(&"add") {
                return Some((718, String::new()));
            } else if !request.contains("<NewExternalPort>47600<") {
                calls.push("another port");
            } else if request.contains("AddPortMapping") {
                calls.push("add");
            } else if request.contains("DeletePortMapping") {
                calls.push("delete");
            }
            None
        });
        let host = home.machine.start(HOST, "--map-port --map-lease 2s");
        wait_until("it is renewed", || calls.lock().unwrap().len() >= 3);
        host.signal("TERM");
        assert!(!host.finish().ok().contains("New invite"));
        let calls = calls.lock().unwrap();
        assert!(
            calls.chunks(2).all(|it| it == ["add", "delete"]),
            "{calls:?}"
        );
    });
}

#[test]
#[ignore = "needs iproute2, and root to make network namespaces"]
fn a_host_whose_own_address_changes_has_its_port_forwarded_to_the_new_one() {
    at_home(|home| {
        let is_moved = Arc::new(AtomicBool::new(false));
        let heard = is_moved.clone();
        let _router = MockRouter::default().udp(5351, move |question| {
            heard.fetch_or(question[20..24] == [192, 168, 1, 7], Ordering::Relaxed);
            vec![pcp_answer(question, PUBLIC_IP)]
        });
        let arguments = "--map-port --map-lease 2s --public-address example.org:47600";
        let host = home.machine.start(HOST, arguments);
        wait_until("the host is ready", || host.stdout().contains("Hit log"));
        assert!(
            host.stderr()
                .contains("give --public-address the port 5000")
        );
        home.machine.ip("address del 192.168.1.2/24 dev wire");
        home.machine.ip("address add 192.168.1.7/24 dev wire");
        home.machine
            .ip(&format!("route add default via {ROUTER_IP}"));
        wait_until("it asks again", || is_moved.load(Ordering::Relaxed));
    });
}

#[test]
#[ignore = "needs iproute2, and root to make network namespaces"]
fn an_old_router_whose_port_is_taken_lends_another_for_good_and_gets_it_back() {
    at_home(|_| {
        let agreed = Arc::new(Mutex::new(Vec::new()));
        let heard = agreed.clone();
        let _router = upnp_router(move |request| {
            if request.contains("<NewLeaseDuration>600<") {
                Some((725, String::new()))
            } else if request.contains("<NewExternalPort>47600<") {
                Some((718, String::new()))
            } else {
                heard.lock().unwrap().push(request.to_owned());
                None
            }
        });
        let options = MappingOptions::default().router(ROUTER_IP);
        let mapping = PortMapping::request("0.0.0.0:47600".parse().unwrap(), options).unwrap();
        let port = mapping.address().unwrap().port();
        drop(mapping);

        let agreed = agreed.lock().unwrap();
        assert_eq!(agreed.len(), 2);
        for (request, action) in agreed.iter().zip(["AddPortMapping", "DeletePortMapping"]) {
            let names_the_port = request.contains(&format!("<NewExternalPort>{port}<"));
            assert!(request.contains(action) && names_the_port, "{request}");
        }
    });
}
