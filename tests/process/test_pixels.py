import random
import time
from concurrent.futures import ThreadPoolExecutor, wait

from faceodds.faces.images.photo import open_photo
from faceodds.process.pixels import PixelBudget, draw_pixels
from tests.support.photos import blank


def test_jobs_of_any_size_all_end_and_only_one_at_a_time_exceeds_the_budget():
    budget, rng, held, excesses = PixelBudget(40), random.Random(0), {}, []

    def job(number, photos):
        with budget.job():
            for pixels in photos:
                draw_pixels(pixels)
                held[number] = held.get(number, 0) + pixels
                now = list(held.values())
                excesses.append(sum(now) - max(now))
                time.sleep(0.001)
            del held[number]

    jobs = [rng.choices([1, 12, 30, 120], k=rng.choice([1, 2])) for _ in range(100)]
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(job, range(len(jobs)), jobs, timeout=60))
    assert 0 < max(excesses) <= 40


def test_a_photo_is_not_decoded_until_there_is_room():
    budget = PixelBudget(200 * 200 - 1)

    def read():
        with budget.job():
            return open_photo(blank()).width

    with ThreadPoolExecutor(1) as pool:
        with budget.job():
            draw_pixels(1)
            waiting = pool.submit(read)
            assert not wait([waiting], 0.2).done
        assert waiting.result() == 200
