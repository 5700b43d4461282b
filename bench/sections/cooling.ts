import { rateLimit, until } from "../../test/rig"
import { eachHost, type Section, verdict } from "../report"
import { staged, turn } from "../stage"

const SESSIONS = 50

export const cooling: Section = {
  title: "Requests to a cooling model",
  run: eachHost((version) =>
    staged(version, async (stage) => {
      const limited = await stage.provider({ id: "a", script: () => rateLimit(600) })
      await stage.provider({ id: "b", script: () => "done" })
      const options = { fallback_models: ["b/m"] }
      const [bare, ours] = await Promise.all([stage.host({ plugin: false }), stage.host({ options })])
      const all = (work: () => Promise<void>) => Promise.all(Array.from({ length: SESSIONS }, work))

      await turn(ours, "meet the limit")
      limited.requests.length = 0
      await all(() => turn(ours, "go"))
      const sent = limited.requests.splice(0).length
      // The bare host sits the limit out, so its turns are not waited for.
      await all(async () => (await bare.session()).send("go"))
      await until(() => limited.requests.length >= SESSIONS, "every session has asked")
      return [{ Sessions: SESSIONS, Bare: limited.requests.length, Plugin: sent, ...verdict("0", sent === 0) }]
    }),
  ),
}
