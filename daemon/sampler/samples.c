#include "daemon/sampler/samples.h"

/* If the storer is held up, sampling stops here, and the time counts as unseen. */
enum { MOST_STAYS = 1 << 14, STANDSTILL_NS = 1500000, LATE_PERIODS = 3 };

static GArray *array_in(GArray **array, size_t element_size) {
    if (!*array)
        *array = g_array_new(FALSE, FALSE, (guint)element_size);
    return *array;
}

static Sample *add_stay(SampleBatch *batch, uint64_t position) {
    GArray *stays = array_in(&batch->stays, sizeof(Sample));
    if (stays->len >= MOST_STAYS)
        return NULL;
    Sample sample = {.position = position};
    g_array_append_val(stays, sample);
    return &g_array_index(stays, Sample, stays->len - 1);
}

static void finish_stay(Samples *samples) {
    GArray **standstills = &samples->batch.standstills;
    if (samples->stay_ns >= STANDSTILL_NS && array_in(standstills, sizeof(Standstill))->len < MOST_STAYS)
        g_array_append_val(*standstills, samples->stay);
    samples->stay_ns = 0;
}

static void continue_stay(Samples *samples, int64_t elapsed_ns, const Look *look) {
    GArray *stays = samples->batch.stays;
    Sample *last = stays && stays->len ? &g_array_index(stays, Sample, stays->len - 1) : NULL;
    if (!last || last->position != samples->position)
        last = add_stay(&samples->batch, samples->position);
    if (last)
        last->still_ns += elapsed_ns;
    samples->stay.end_ticks = look->now_ticks;
    samples->stay_ns += elapsed_ns;
}

bool samples_take(Samples *samples, WireLane *lane, const Look *look) {
    uint64_t position = PEEK(lane->position), last_ticks = PEEK(lane->last_ticks);
    int32_t countdown = PEEK(lane->countdown);
    bool is_first = !samples->looked_at_ns;
    int64_t elapsed_ns = is_first ? 0 : (int64_t)(look->now_ns - samples->looked_at_ns);
    samples->looked_at_ns = look->now_ns;
    if (!is_first && position == samples->position && last_ticks == samples->last_ticks &&
        countdown == samples->countdown) {
        continue_stay(samples, elapsed_ns, look);
        return false;
    }
    finish_stay(samples);
    samples->position = position;
    samples->last_ticks = last_ticks;
    samples->countdown = countdown;
    samples->stay = (Standstill){
        .context = wire_position_context(position), .tid = PEEK(lane->tid), .start_ticks = look->now_ticks};
    if (!PEEK(lane->is_counting))
        return true;
    Sample *sample = add_stay(&samples->batch, position);
    /* A late look is biased, since the sampler tends to get a shared core just when the thread sleeps. */
    if (look->is_idle_tick)
        samples->batch.idle_tick_ns += elapsed_ns / 2;
    else if (sample && elapsed_ns <= LATE_PERIODS * look->period_ns)
        sample->moving_ns = elapsed_ns;
    return true;
}

SampleBatch samples_hand_over(Samples *samples, bool is_last) {
    if (is_last)
        finish_stay(samples);
    SampleBatch batch = samples->batch;
    samples->batch = (SampleBatch){0};
    return batch;
}

void sample_batch_clear(SampleBatch *batch) {
    g_clear_pointer(&batch->stays, g_array_unref);
    g_clear_pointer(&batch->standstills, g_array_unref);
}

void samples_clear(Samples *samples) { sample_batch_clear(&samples->batch); }
