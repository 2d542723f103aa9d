package shop

import kotlinx.coroutines.*

val appScope = CoroutineScope(SupervisorJob() + Dispatchers.Default)
val answer = CompletableDeferred<Int>()

/** Where it waits differs from one instance to the next. */
class PollScreen : Screen() {
    override fun open(number: Int): Runnable {
        val job = appScope.launch {
            if (number % 2 == 0) delay(3_600_000) else answer.join()
            draw()
        }
        return Runnable { runBlocking { job.cancelAndJoin() } }
    }
}
