import { server } from "./hosts/v1/server"
import { setup } from "./hosts/v2/setup"
import { ID } from "./rpc"

/** V1 calls `server` and V2 calls `setup`. */
export default { id: ID, server, setup }

/** The name under which the model-fallback plugin exports its V1 entry. */
export const ModelFallbackPlugin = server
