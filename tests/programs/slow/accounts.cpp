// A std::mutex on the heap: deposits queue behind an audit that sleeps while it holds the lock.
#include <atomic>
#include <chrono>
#include <memory>
#include <mutex>
#include <thread>

#define KEEP __attribute__((noinline))

namespace bank {
struct Account {
    std::mutex mutex;
    std::atomic<bool> is_audited{false};
    long balance = 0;

    KEEP void deposit(long amount) {
        std::lock_guard<std::mutex> guard(mutex);
        balance += amount;
    }
    KEEP void write_report() { std::this_thread::sleep_for(std::chrono::milliseconds(60)); }
    KEEP void audit() {
        std::lock_guard<std::mutex> guard(mutex);
        is_audited = true;
        write_report();
    }
};
} // namespace bank

int main() {
    auto account = std::make_unique<bank::Account>();
    for (int round = 0; round < 3; round++) {
        account->is_audited = false;
        std::thread auditor([&] { account->audit(); });
        while (!account->is_audited)
            std::this_thread::sleep_for(std::chrono::microseconds(100));
        for (int i = 0; i < 100; i++)
            account->deposit(i);
        auditor.join();
    }
}
