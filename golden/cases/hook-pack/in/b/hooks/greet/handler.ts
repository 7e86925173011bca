import { shout } from "../../lib/text.js";

export default (event: { messages: string[] }) => event.messages.push(shout(process.env.GREETING!));
