//! The numbers that an operator watches, from the library and from `--metrics`.

use std::io::Write;
use std::net::TcpListener;
use std::process::{Command, Stdio};

use backswing_arena::{Arena, Scene};
use backswing_host::HostThread;
use backswing_shared::{HitRecord, Verdict};
use serde_json::Value;

use crate::process::*;

/// The body, if the answer was a success.
pub fn get(url: &str) -> Option<String> {
    let agent = ureq::Agent::config_builder()
        .proxy(None)
        .build()
        .new_agent();
    agent.get(url).call().ok()?.body_mut().read_to_string().ok()
}

fn metrics_url(host: &Running) -> String {
    let printed = host.stdout();
    let url = printed.lines().find_map(|it| it.strip_prefix("Metrics: "));
    url.unwrap().to_owned()
}

fn value(page: &str, series: &str) -> f64 {
    let prefix = format!("backswing_{series} ");
    let value = page.lines().find_map(|line| line.strip_prefix(&prefix));
    value.expect(series).parse().unwrap()
}

#[test]
fn the_librarys_numbers_agree_with_the_logs() {
    let here = Sandbox::new();
    let host = HostThread::builder(Arena::new(Scene::Swarm(256), 1))
        .log_to(here.path("run"))
        .spawn()
        .unwrap();
    let monitor = host.monitor();
    let bots = "--bot snipe@far --bot edge@delay=20ms,down.rate=48kbit --out run";
    let bots = here.start(BOTS, &format!("{} {bots}", host.invite()));
    wait_until("all kinds of things have happened", || {
        let now = monitor.metrics();
        now.guests == 2 && now.rate_cuts > 0 && now.clamped > 0 && now.round_trip.count() > 3
    });
    bots.signal("TERM");
    bots.finish().ok();
    wait_until("they have left", || monitor.metrics().guests == 0);
    host.stop().unwrap();

    let metrics = monitor.metrics();
    let hits: Vec<HitRecord> = here.records("run/hits.jsonl");
    let count = |is_counted: &dyn Fn(&HitRecord) -> bool| {
        hits.iter().filter(|hit| is_counted(hit)).count() as u64
    };
    for verdict in [Verdict::Hit, Verdict::Miss] {
        let logged = count(&|hit| !hit.threat && hit.decision.verdict == verdict);
        assert_eq!(metrics.attacks(verdict), logged);
    }
    assert_eq!(metrics.clamped, count(&|hit| hit.clamped));
    assert_eq!((metrics.joins, metrics.lost_connections), (2, 0));
    assert!(metrics.tick_time.count() > 60 && metrics.tick_time.count() <= metrics.ticks);
    assert!(metrics.bytes_sent > metrics.bytes_received && metrics.bytes_received > 10_000);
    // Neither link can answer in 25 ms, and `far` can't in 200.
    let within = Vec::from_iter(metrics.round_trip.buckets().map(|(_, count)| count));
    assert!(within[0] == 0 && within[5] < metrics.round_trip.count());
}

#[test]
fn the_page_names_nobody_and_has_the_same_series_whoever_plays() {
    let here = Sandbox::new();
    let host = here.host("--scene post --metrics 127.0.0.1:0");
    let url = metrics_url(&host);
    let series = |page: &str| {
        Vec::from_iter(
            page.lines()
                .map(|it| it.rsplit_once(' ').unwrap().0.to_owned()),
        )
    };
    let empty = get(&url).unwrap();
    let _bots = here.start(BOTS, "invite.txt --bot snipe --count 2");
    wait_until("both play, and one has hit", || {
        let page = get(&url).unwrap();
        value(&page, "guests") == 2.0
            && value(&page, r#"verdicts_total{of="attack",verdict="hit"}"#) > 0.0
    });
    assert_eq!(series(&get(&url).unwrap()), series(&empty));
    assert_eq!(get(&url.replace("metrics", "healthz")).unwrap(), "ok\n");

    let taken = url.split('/').nth(2).unwrap();
    here.run(HOST, &format!("--listen 127.0.0.1:0 --metrics {taken}"))
        .fails(1, "--metrics");
    assert!(!here.path("runs").exists());
}

#[test]
#[ignore = "needs Prometheus"]
fn promtool_finds_nothing_wrong_and_a_real_prometheus_scrapes_it() {
    let here = Sandbox::new();
    let host = here.host("--scene post --metrics 127.0.0.1:0");
    let _bots = here.start(BOTS, "invite.txt --bot snipe --count 2");
    let url = metrics_url(&host);
    wait_until("both play", || value(&get(&url).unwrap(), "guests") == 2.0);

    let mut promtool = Command::new("promtool");
    promtool.args(["check", "metrics"]).stdin(Stdio::piped());
    let mut promtool = promtool.spawn().expect("promtool is on PATH");
    let page = get(&url).unwrap();
    let input = promtool.stdin.take();
    input.unwrap().write_all(page.as_bytes()).unwrap();
    assert!(promtool.wait().unwrap().success(), "{page}");

    let target = url.split('/').nth(2).unwrap();
    here.write(
        "prometheus.yml",
        format!(
            "scrape_configs: [{{job_name: host, scrape_interval: 1s, \
             static_configs: [{{targets: ['{target}']}}]}}]"
        ),
    );
    let address = TcpListener::bind("127.0.0.1:0")
        .unwrap()
        .local_addr()
        .unwrap();
    let _prometheus = here.start(
        "prometheus",
        &format!(
            "--config.file prometheus.yml --storage.tsdb.path data --web.listen-address {address}"
        ),
    );
    let answer = |query: &str| {
        let json = get(&format!("http://{address}/api/v1/query?query={query}"))?;
        let json: Value = serde_json::from_str(&json).unwrap();
        json["data"]["result"][0]["value"][1]
            .as_str()?
            .parse::<f64>()
            .ok()
    };
    wait_until("Prometheus counts the guests", || {
        answer("backswing_guests") == Some(2.0)
    });
    wait_until("it can work out a percentile", || {
        answer("histogram_quantile(0.99,rate(backswing_tick_duration_seconds_bucket%5B1m%5D))")
            .is_some_and(|seconds| seconds > 0.0)
    });
}
