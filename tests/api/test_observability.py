import json

from prometheus_client.parser import text_string_to_metric_families


def read_metrics(server):
    families = text_string_to_metric_families(server.http.get("/metrics").text)
    return {
        (sample.name, *sample.labels.values()): sample.value
        for family in families
        for sample in family.samples
    }


def test_metrics_follow_stages_decisions_and_sizes(server, gallery, portraits):
    server.ask("enroll", portraits[0][0], person="a", gallery=gallery)
    before = read_metrics(server)
    for photo in (portraits[0][1], portraits[0][2], portraits[1][0]):
        server.ask("identify", photo, gallery=gallery)
    after = read_metrics(server)

    def rise(*name):
        return after[name] - before.get(name, 0)

    assert rise("faceodds_decisions_total", "identify", "match") == 2
    assert rise("faceodds_decisions_total", "identify", "no_match") == 1
    assert rise("faceodds_request_seconds_count", "POST", "/v1/identify", "200") == 3
    for stage in ("wait", "decode", "detect", "encode", "search"):
        assert rise("faceodds_stage_seconds_count", stage) == 3
    assert after["faceodds_gallery_people", gallery] == 1
    assert after["faceodds_queue_depth",] == 1


def test_a_request_id_links_the_reply_to_its_json_log_line(server):
    kept = server.http.get("/v1/galleries/nowhere", headers={"X-Request-ID": "trace-17"})
    replaced = server.http.get("/v1/model", headers={"X-Request-ID": 'a" "b'})
    server.http.get("/health/live")  # The lines above are written by the time this is answered.
    lines = {line.get("request_id"): line for line in map(json.loads, server.log.splitlines())}
    assert kept.headers["x-request-id"] == "trace-17"
    assert lines["trace-17"]["route"] == "/v1/galleries/{gallery}"
    assert lines["trace-17"]["status"] == 404
    assert replaced.headers["x-request-id"].isalnum()
    assert lines[replaced.headers["x-request-id"]]["route"] == "/v1/model"
