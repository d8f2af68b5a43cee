// Where a Chat Completion request goes.

export interface Provider {
  /** The request's `chat_completion_source`. */
  readonly source: string;
  readonly model: string;
}
