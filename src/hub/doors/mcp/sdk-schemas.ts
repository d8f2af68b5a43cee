// The SDK's schemas that the door uses. Building them takes time and memory, so import this file lazily.
export {
  CallToolResultSchema,
  CompleteRequestParamsSchema,
  GetPromptRequestParamsSchema,
  ResourceRequestParamsSchema,
  SubscriptionFilterSchema,
  ToolSchema,
} from '@modelcontextprotocol/core';
